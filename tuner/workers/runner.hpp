#pragma once

#include <map>
#include <set>

#include "tuner/measure/gpu_turns.hpp"
#include "tuner/workers/worker.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::tuner {

/// A variant has lost.
class TrialFailed : public std::runtime_error {
 public:
  TrialFailed(Config lost, Failure cause)
      : std::runtime_error(cause.reason), config(std::move(lost)), failure(std::move(cause)) {}

  Config config;
  Failure failure;
};

/// The one process that runs variants on a GPU. After a fault or a hang it starts again with the same
/// workload. A variant loses only for its second, since the first may have come from outside.
class Runner {
 public:
  struct Opened {
    Problem problem;
    std::string label;
  };

  explicit Runner(const DeviceInfo& device);

  /// Makes the workload on which variants run from now on.
  Opened open(const WorkloadFamily& family, const Request& request);

  /// The code must have been compiled for `problem`, and serves until `forget_variants`.
  void add(const Problem& problem, const Config& config, std::vector<cache::Code> code);
  bool has(const Config& config) const { return variants_.contains(config); }
  const std::vector<cache::Code>& code(const Config& config) const { return variants_.at(config).code; }
  void forget_variants();

  // These two throw TrialFailed. The first check on a workload sets the time limit for the trials after it.
  enum class Scrutiny { ends_of_outputs, outputs, inputs_too };
  void check(const Config& config, Scrutiny scrutiny);
  /// One cold run, in microseconds.
  double time(const Config& config);

 private:
  struct Compiled {
    Problem problem;
    std::vector<cache::Code> code;
  };

  nlohmann::json open_in_worker();
  nlohmann::json attempt(const Config& config, nlohmann::json question, Seconds time_limit);
  nlohmann::json trial(const Config& config, const nlohmann::json& question, Seconds time_limit);

  Worker worker_;
  int ordinal_;
  GpuTurns turns_;
  std::string operation_;
  Request request_;
  std::optional<Seconds> time_limit_;
  std::map<Config, Compiled> variants_;
  std::set<Config> loaded_;
  /// Those that have had one fault or hang.
  std::set<Config> suspects_;
};

void serve_runs(const Catalog& catalog);

}  // namespace kiln::tuner
