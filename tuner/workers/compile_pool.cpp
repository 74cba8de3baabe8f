#include "tuner/workers/compile_pool.hpp"

#include <sys/resource.h>

#include "runtime/compiler/compile_job.hpp"
#include "runtime/support/error.hpp"
#include "tuner/workers/worker.hpp"

namespace kiln::tuner {
namespace {

constexpr Seconds compile_limit{60};
/// The runner's host work comes first, or its launches arrive late and get timed.
constexpr int worker_niceness = 10;

Compiler required_compiler(const Architecture& architecture, const Settings& settings) {
  std::optional<Compiler> compiler = compiler_for_workers(architecture, settings);
  return compiler ? *std::move(compiler) : Compiler::require(architecture);
}

}  // namespace

std::optional<Compiler> compiler_for_workers(const Architecture& architecture, const Settings& settings) {
  if (architecture.vendor == Vendor::amd && !settings.worker_hiprtc.empty())
    return Compiler(architecture, settings.worker_hiprtc);
  return Compiler::find(architecture);
}

CompilePool::CompilePool(const Architecture& architecture, const Settings& settings, int workers)
    : compiler_(required_compiler(architecture, settings)) {
  for (int i = 0; i < workers; ++i)
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

CompilePool::~CompilePool() {
  // All at once, or each would go on working while the one before it is joined.
  for (std::jthread& thread : threads_) thread.request_stop();
}

CompilePool::Result CompilePool::submit(std::vector<KernelSource> sources) {
  Job job([this, sources = std::move(sources)](Worker& worker, const std::stop_token& stop) {
    return compile(sources, worker, stop);
  });
  Result result = job.get_future();
  const std::scoped_lock lock(mutex_);
  queue_.push_back(std::move(job));
  has_job_.notify_one();
  return result;
}

void CompilePool::abandon_queue() {
  const std::scoped_lock lock(mutex_);
  queue_.clear();
}

void CompilePool::work(const std::stop_token& stop) {
  Worker worker("compile", {"TMPDIR=" + scratch_.path().string()});
  std::unique_lock lock(mutex_);
  while (has_job_.wait(lock, stop, [this] { return !queue_.empty(); }) && !stop.stop_requested()) {
    Job job = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    job(worker, stop);
    lock.lock();
  }
  lock.unlock();
}

std::vector<cache::Code> CompilePool::compile(const std::vector<KernelSource>& sources, Worker& worker,
                                              const std::stop_token& stop) const {
  const Architecture& architecture = compiler_.architecture();
  try {
    return worker.ask(CompileJob{architecture, compiler_.file(), sources}, compile_limit, stop);
  } catch (const WorkerLost& lost) {
    fail(kiln_status_compile_error, "compiling for {}, {} {}", architecture.name, compiler_.file().string(),
         lost.what());
  }
}

void serve_compiles() {
  setpriority(PRIO_PROCESS, 0, worker_niceness);
  serve([](const nlohmann::json& question) {
    const CompileJob job = question;
    const Compiler compiler(job.architecture, job.compiler);
    nlohmann::json objects = nlohmann::json::array();
    for (const KernelSource& source : job.sources) objects.push_back(compiler.compile(source));
    return objects;
  });
}

}  // namespace kiln::tuner
