#include "tuner/finals.hpp"

#include <algorithm>

namespace kiln::tuner {
namespace {

constexpr std::size_t heat_rounds = 15;
constexpr std::size_t final_rounds = 60;
constexpr std::size_t final_places = 4;

std::vector<Finalist> race_with(Referee& referee, const std::vector<Config>& holders,
                                std::vector<Config> field, std::size_t rounds, Clock::time_point deadline) {
  for (const Config& holder : holders)
    if (!std::ranges::contains(field, holder)) field.push_back(holder);
  const std::vector<Estimate> estimates = referee.race(field, rounds, deadline);
  std::vector<Finalist> ranking;
  ranking.reserve(field.size());
  for (std::size_t i = 0; i < field.size(); ++i) ranking.push_back({field[i], estimates[i]});
  std::ranges::sort(ranking, {}, [](const Finalist& finalist) { return finalist.estimate.time; });
  return ranking;
}

}  // namespace

std::vector<Finalist> run_finals(Referee& referee, const std::vector<Config>& holders,
                                 std::vector<Config> contenders, Clock::time_point deadline) {
  if (contenders.size() > final_places) {
    const Clock::time_point halfway = after((deadline - Clock::now()) / 2);
    const std::vector<Finalist> heat = race_with(referee, holders, contenders, heat_rounds, halfway);
    contenders.clear();
    for (std::size_t place = 0; place < final_places; ++place) contenders.push_back(heat[place].config);
  }
  return race_with(referee, holders, contenders, final_rounds, deadline);
}

std::vector<Finalist> order_of_preference(const std::vector<Finalist>& finalists,
                                          const std::vector<Config>& holders) {
  const Finalist& fallback = *std::ranges::find(finalists, holders.front(), &Finalist::config);
  const Finalist& stored = *std::ranges::find(finalists, holders.back(), &Finalist::config);
  const Finalist& holder = stored.estimate.time < fallback.estimate.time ? stored : fallback;
  std::vector<Finalist> order;
  for (const Finalist& finalist : finalists)
    if (finalist.estimate.beats(holder.estimate)) order.push_back(finalist);
  if (&holder != &fallback) order.push_back(holder);
  order.push_back(fallback);
  return order;
}

}  // namespace kiln::tuner
