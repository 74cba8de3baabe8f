#pragma once

#include <map>

#include "runtime/engine/space.hpp"
#include "tuner/caches/writable_cache.hpp"
#include "tuner/workers/compile_pool.hpp"
#include "tuner/workers/runner.hpp"

namespace kiln::tuner {

/// One problem's variants on one input: their code, and how each has fared. Each result is stored at once.
class Trials {
 public:
  Trials(const Space& space, cache::Subject subject, std::string input, const WritableCache& cache,
         CompilePool& pool, Runner& runner);

  /// Takes up an earlier run's results, if source and compiler are still the same.
  void resume();

  CompilePool::Result start_compile(const Config& config);
  /// Hands the code to the runner. Throws TrialFailed.
  void finish_compile(const Config& config, CompilePool::Result result);

  /// Drops all times if the default now runs much faster than it did among them: the GPU was busy then.
  bool forget_if_disturbed(double default_time);

  void record(const Config& config, double time);
  void record(const TrialFailed& failed);
  /// Records a variant's failure in `step` and returns false. The default's failure is thrown on.
  bool survives(const std::function<void()>& step);

  bool is_known(const Config& config) const { return times_.contains(config) || failures_.contains(config); }
  std::size_t known() const { return times_.size() + failures_.size(); }
  const std::map<Config, double>& times() const { return times_; }
  const std::map<Config, Failure>& failures() const { return failures_; }
  std::vector<Config> fastest(std::size_t count) const;

  /// Identifies the variant's source and compiler.
  std::string build_of(const Config& config) const;

 private:
  void store(const Config& config, const Failure& result, std::optional<double> time);

  const Space& space_;
  cache::Subject subject_;
  std::string input_;
  const WritableCache& cache_;
  CompilePool& pool_;
  Runner& runner_;
  std::map<Config, double> times_;
  std::map<Config, Failure> failures_;
};

}  // namespace kiln::tuner
