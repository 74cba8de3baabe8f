#pragma once

#include <functional>
#include <random>
#include <span>

#include "runtime/engine/problem.hpp"
#include "runtime/support/process.hpp"
#include "tuner/measure/statistics.hpp"

namespace kiln::tuner {

/// Runs a variant once and returns its time.
using Stopwatch = std::function<double(const Config&)>;

/// Decides how often variants run, and which runs count. A control variant runs between the others: when it
/// is slower than usual, something else is using the GPU, and that round is repeated.
class Referee {
 public:
  Referee(Stopwatch stopwatch, Config control, std::uint64_t seed);

  /// The control's time when nothing interferes.
  double control_time() const;

  /// A rough time: three runs for a variant that is clearly behind the leader, more for a contender.
  double screen(const Config& variant, double leader_time);

  /// Interleaves the variants, in a new order each round. Past the deadline it runs only a few rounds.
  std::vector<Estimate> race(std::span<const Config> variants, std::size_t rounds,
                             Clock::time_point deadline);

 private:
  using Samples = std::vector<std::vector<double>>;

  /// Runs the control once.
  double control_slowdown();
  bool wait_for_quiet();
  Samples sample(std::span<const Config> variants, const std::function<bool(const Samples&)>& is_enough);

  Stopwatch stopwatch_;
  Config control_;
  std::mt19937_64 random_;
  std::vector<double> control_times_;
};

}  // namespace kiln::tuner
