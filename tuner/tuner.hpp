#pragma once

#include <functional>

#include "tuner/caches/writable_cache.hpp"
#include "tuner/plan.hpp"
#include "tuner/workers/compile_pool.hpp"
#include "tuner/workers/runner.hpp"

namespace kiln::tuner {

struct TunerOptions {
  int compile_workers = 1;
  std::uint64_t seed = 0;
  /// Measures again what the cache already holds.
  bool fresh = false;
};

/// How far one problem has come.
struct Status {
  std::string input;
  std::size_t space_size = 0;
  /// Variants with a result from this run, and from earlier ones.
  std::size_t tried = 0;
  std::size_t resumed = 0;
  /// The default's time over the best so far.
  double gain = 1;
};

struct Report {
  cache::Winner winner;
  Status status;
  /// Spent on trying variants, without the set-up and the finals.
  Seconds search_time{};
  std::map<std::string, Failure> failures;
  /// Finalists that were right but slow at an edge of the bucket, and edges that could not be tried.
  std::vector<std::string> edge_notes;
};

/// Tunes problems on one GPU, one after another, and stores what it finds in the user's cache.
class Tuner {
 public:
  Tuner(const Settings& settings, const DeviceInfo& device, const TunerOptions& options);

  Report tune(const Task& task, Seconds budget, const std::function<void(const Status&)>& on_progress);

 private:
  class Job;

  const Settings& settings_;
  DeviceInfo device_;
  TunerOptions options_;
  WritableCache cache_;
  CompilePool pool_;
  Runner runner_;
};

}  // namespace kiln::tuner
