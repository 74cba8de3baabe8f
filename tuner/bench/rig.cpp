#include "tuner/bench/rig.hpp"

#include <mutex>
#include <nlohmann/json.hpp>

#include "runtime/api/boundary.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/process.hpp"
#include "tuner/measure/gpu_turns.hpp"
#include "tuner/measure/statistics.hpp"

namespace kiln::bench {
namespace {

constexpr int warm_up_rounds = 3;
constexpr int fewest_rounds = 7;
constexpr int most_rounds = 101;
constexpr Seconds time_per_case{0.5};
constexpr int wall_time_runs = 7;

Resource use_new_stream(Executor& executor) {
  Resource stream = executor.device().create_stream();
  executor.set_stream(stream.get());
  return stream;
}

std::unique_ptr<tuner::Workload> create_workload(const Handle& handle, const Case& subject) {
  const tuner::WorkloadFamily& family = tuner::family_named(tuner::built_in_catalog(), subject.operation);
  return family.create(handle, family.completed(subject.request));
}

}  // namespace

Rig::Rig(const Case& subject, const Options& options)
    : handle_(options.device),
      executor_(executor_of(handle_.get())),
      stream_(use_new_stream(executor_)),
      workload_(create_workload(handle_, subject)),
      timer_(executor_) {}

double Rig::verify(const std::string& who, const std::function<void()>& compute, tuner::Coverage coverage,
                   double slack) const {
  const tuner::Verdict verdict = workload_->verify(compute, coverage, slack);
  if (verdict.failure)
    fail(kiln_status_internal_error, "{} is wrong on {}: {}", who, workload_->label(),
         verdict.failure->reason);
  return verdict.error;
}

Row Rig::checked_row(const std::string& name) const {
  const double error = verify("kiln", [this] { workload_->call(); });
  const Choice choice = handle_.last_choice().value_or(Choice());
  return {.name = name, .config_from = choice.config_from, .config = choice.config, .error = error};
}

std::vector<double> Rig::time(const std::vector<std::function<void()>>& contestants) {
  std::vector<std::vector<double>> samples(contestants.size());
  tuner::GpuTurns turns(executor_.device().info());
  const std::scoped_lock turn(turns);
  const Clock::time_point deadline = after(time_per_case);
  for (int round = -warm_up_rounds; round < (Clock::now() < deadline ? most_rounds : fewest_rounds);
       ++round) {
    for (std::size_t i = 0; i < contestants.size(); ++i) {
      const double time = timer_.time(contestants[i]);
      if (round >= 0) samples[i].push_back(time);
    }
  }
  std::vector<double> medians(samples.size());
  std::ranges::transform(samples, medians.begin(), tuner::median);
  return medians;
}

double Rig::wall_time(const std::function<void()>& step) const {
  std::vector<double> times(wall_time_runs);
  for (double& time : times) {
    const Clock::time_point start = Clock::now();
    step();
    handle_.synchronize();
    time = since(start).count() * 1e6;
  }
  return tuner::median(times);
}

nlohmann::json run_kiln(std::vector<std::string> arguments, const Options& options,
                        const std::vector<std::string>& variables) {
  arguments.insert(arguments.begin(), command_file());
  arguments.insert(arguments.end(), {"--json", "--device", std::to_string(options.device)});
  std::vector<std::string> quiet = variables;
  quiet.emplace_back("KILN_LOG=off");
  const Ending ending = Process(arguments, Process::Group::shared, quiet).finish(Clock::time_point::max());
  if (!ending.succeeded)
    fail(kiln_status_internal_error, "`kiln {}` {}: {}", arguments[1], ending.description, ending.output);
  return nlohmann::json::parse(ending.output);
}

nlohmann::json tune_case(std::vector<std::string> arguments, const Options& options,
                         const std::vector<std::string>& variables) {
  arguments.insert(arguments.begin(), {"tune", "--quiet", "--budget", options.budget});
  return run_kiln(arguments, options, variables).at("tuned").at(0);
}

}  // namespace kiln::bench
