#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "runtime/compiler/compiler.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/settings.hpp"

namespace kiln::tuner {

class Worker;

/// Compiles in worker processes that open no GPU. Compilers scale over processes and not over threads, and
/// one that crashes takes only its variant along.
class CompilePool {
 public:
  using Result = std::future<std::vector<cache::Code>>;

  CompilePool(const Architecture& architecture, const Settings& settings, int workers);
  ~CompilePool();

  const Compiler& compiler() const { return compiler_; }
  std::size_t workers() const { return threads_.size(); }

  /// A failed, crashed or overlong compile makes the result throw an Error with kiln_status_compile_error.
  Result submit(std::vector<KernelSource> sources);
  /// Drops the jobs that have not started.
  void abandon_queue();

 private:
  using Job = std::packaged_task<std::vector<cache::Code>(Worker&, const std::stop_token&)>;

  void work(const std::stop_token& stop);
  std::vector<cache::Code> compile(const std::vector<KernelSource>& sources, Worker& worker,
                                   const std::stop_token& stop) const;

  Compiler compiler_;
  /// The workers' TMPDIR, so that a killed one leaves nothing behind.
  TemporaryFolder scratch_;
  std::mutex mutex_;
  std::condition_variable_any has_job_;
  std::deque<Job> queue_;
  std::vector<std::jthread> threads_;
};

std::optional<Compiler> compiler_for_workers(const Architecture& architecture, const Settings& settings);

void serve_compiles();

}  // namespace kiln::tuner
