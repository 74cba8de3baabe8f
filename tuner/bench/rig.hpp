#pragma once

#include <nlohmann/json_fwd.hpp>

#include "tuner/bench/bench.hpp"
#include "tuner/measure/cold_timer.hpp"

namespace kiln::bench {

/// A case's operands on the device, with a handle on a stream of its own.
class Rig {
 public:
  Rig(const Case& subject, const Options& options);

  Executor& executor() const { return executor_; }
  tuner::Workload& workload() const { return *workload_; }
  tuner::ColdTimer& timer() { return timer_; }

  /// Returns the error of what `compute` writes, which must be within the tolerance.
  double verify(const std::string& who, const std::function<void()>& compute,
                tuner::Coverage coverage = tuner::Coverage::whole, double slack = 1) const;
  /// Checks kiln's call, and starts the row that says which variant it used.
  Row checked_row(const std::string& name) const;
  /// The median cold time of each, interleaved, after a warm-up. Tuners and other benchmarks wait meanwhile.
  std::vector<double> time(const std::vector<std::function<void()>>& contestants);
  /// The median wall time, with the wait for the stream, in microseconds.
  double wall_time(const std::function<void()>& step) const;

 private:
  Handle handle_;
  Executor& executor_;
  Resource stream_;
  std::unique_ptr<tuner::Workload> workload_;
  tuner::ColdTimer timer_;
};

/// Runs the `kiln` command with --json. `variables` are NAME=VALUE.
nlohmann::json run_kiln(std::vector<std::string> arguments, const Options& options,
                        const std::vector<std::string>& variables = {});
/// Runs `kiln tune` on the case, and returns its report of it.
nlohmann::json tune_case(std::vector<std::string> arguments, const Options& options,
                         const std::vector<std::string>& variables = {});

}  // namespace kiln::bench
