#include "tuner/edges.hpp"

#include "runtime/support/error.hpp"
#include "tuner/measure/referee.hpp"

namespace kiln::tuner {
namespace {

constexpr std::size_t edge_rounds = 15;
/// How much slower than the default a winner may be at an edge.
constexpr double allowance = 1.15;

}  // namespace

std::vector<std::string> try_edge(const WorkloadFamily& family, const Request& edge,
                                  std::vector<Config>& field, Runner& runner, Trials& trials,
                                  Seconds time_for_race) {
  std::string where;
  try {
    where = runner.open(family, edge).label;
  } catch (const Error& error) {
    // Operands several times the tuned size may not fit, and that must not cost the winner.
    return {fmt::format("an edge of the bucket was not tried: {}", error.what())};
  }
  const Config fallback = field.back();
  const auto survives = [&](const std::function<void()>& step) {
    return trials.survives([&] {
      try {
        step();
      } catch (TrialFailed& failed) {
        failed.failure.reason += ", on " + where;
        std::erase(field, failed.config);
        throw;
      }
    });
  };
  survives([&] { runner.check(fallback, Runner::Scrutiny::outputs); });
  for (const Config& config : std::vector(field.begin(), field.end() - 1))
    survives([&] { runner.check(config, Runner::Scrutiny::inputs_too); });

  std::vector<Estimate> estimates;
  const Stopwatch stopwatch = [&](const Config& config) { return runner.time(config); };
  while (!survives(
      [&] { estimates = Referee(stopwatch, fallback, 0).race(field, edge_rounds, after(time_for_race)); })) {
  }
  const Estimate limit{estimates.back().time * allowance, estimates.back().noise};
  std::vector<std::string> reasons;
  for (std::size_t i = field.size(); i-- > 0;) {
    if (!limit.beats(estimates[i])) continue;
    reasons.push_back(fmt::format("{}: {:.2f} times the default's time on {}",
                                  family.operation().to_text(field[i]),
                                  estimates[i].time / estimates.back().time, where));
    field.erase(field.begin() + static_cast<std::ptrdiff_t>(i));
  }
  return reasons;
}

}  // namespace kiln::tuner
