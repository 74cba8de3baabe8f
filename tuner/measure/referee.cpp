#include "tuner/measure/referee.hpp"

#include <algorithm>
#include <numeric>

namespace kiln::tuner {
namespace {

constexpr std::size_t remembered_control_runs = 1024;
constexpr double disturbed_factor = 1.2;

/// The control's first runs should outlast a burst, or the burst would pass for the usual.
constexpr std::size_t fewest_first_runs = 3;
constexpr std::size_t most_first_runs = 200;
constexpr Seconds time_for_first_runs{0.1};

/// A disturbance that lasts longer is taken for the new normal.
constexpr int most_waiting_runs = 500;
constexpr Seconds longest_wait{0.25};
/// So is one that comes back with every round, as when a variant makes the GPU lower its clock.
constexpr int most_repeats_of_a_round = 25;

constexpr std::size_t loser_runs = 3;
constexpr std::size_t contender_runs = 9;
constexpr double contender_factor = 1.08;
constexpr std::size_t fewest_race_rounds = 5;

}  // namespace

Referee::Referee(Stopwatch stopwatch, Config control, std::uint64_t seed)
    : stopwatch_(std::move(stopwatch)), control_(std::move(control)), random_(seed) {
  const Clock::time_point deadline = after(time_for_first_runs);
  while (control_times_.size() < (Clock::now() < deadline ? most_first_runs : fewest_first_runs))
    control_times_.push_back(stopwatch_(control_));
}

double Referee::control_slowdown() {
  if (control_times_.size() == remembered_control_runs) control_times_.erase(control_times_.begin());
  const double time = control_times_.emplace_back(stopwatch_(control_));
  return time / control_time();
}

bool Referee::wait_for_quiet() {
  const Clock::time_point deadline = after(longest_wait);
  for (int run = 0; run < most_waiting_runs && Clock::now() < deadline; ++run)
    if (control_slowdown() <= disturbed_factor) return true;
  return false;
}

double Referee::control_time() const { return quantile(control_times_, 0.1); }

Referee::Samples Referee::sample(std::span<const Config> variants,
                                 const std::function<bool(const Samples&)>& is_enough) {
  Samples samples(variants.size());
  std::vector<std::size_t> order(variants.size());
  std::ranges::iota(order, 0);
  std::vector<double> round(variants.size());
  bool is_patient = true;
  int repeats = 0;
  while (samples.front().empty() || !is_enough(samples)) {
    std::ranges::shuffle(order, random_);
    for (const std::size_t i : order) round[i] = stopwatch_(variants[i]);
    const double slowdown = control_slowdown();
    const bool is_disturbed = slowdown > disturbed_factor;
    if (is_disturbed && is_patient) {
      is_patient = wait_for_quiet() && ++repeats < most_repeats_of_a_round;
      continue;
    }
    repeats = 0;
    for (const std::size_t i : order) samples[i].push_back(is_disturbed ? round[i] / slowdown : round[i]);
  }
  return samples;
}

double Referee::screen(const Config& variant, double leader_time) {
  const Samples samples = sample({&variant, 1}, [&](const Samples& so_far) {
    const bool is_contender = std::ranges::min(so_far.front()) < contender_factor * leader_time;
    return so_far.front().size() >= (is_contender ? contender_runs : loser_runs);
  });
  return quantile(samples.front(), 0.4);
}

std::vector<Estimate> Referee::race(std::span<const Config> variants, std::size_t rounds,
                                    Clock::time_point deadline) {
  const Samples samples = sample(variants, [&](const Samples& so_far) {
    return so_far.front().size() >= (Clock::now() < deadline ? rounds : fewest_race_rounds);
  });
  std::vector<Estimate> estimates(variants.size());
  std::ranges::transform(samples, estimates.begin(), estimate);
  return estimates;
}

}  // namespace kiln::tuner
