#include <nlohmann/json.hpp>

#include "runtime/api/boundary.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/given_variant.hpp"
#include "tuner/measure/cold_timer.hpp"
#include "tuner/measure/statistics.hpp"

namespace kiln::cli {
namespace {

constexpr int timed_runs = 21;

double median_time(Executor& executor, tuner::Workload& workload) {
  tuner::ColdTimer timer(executor);
  std::vector<double> times(timed_runs);
  for (double& time : times) time = timer.time([&] { workload.call(); });
  return tuner::median(times);
}

}  // namespace

int run(const Options& options) {
  const tuner::WorkloadFamily& family = tuner::family_named(options.catalog, options.scope.operation);
  const tuner::Request request = family.completed(options.scope.request);
  const Handle handle = options.device ? Handle(*options.device) : Handle();
  Executor& executor = executor_of(handle.get());
  const std::unique_ptr<tuner::Workload> workload = family.create(handle, request);
  std::optional<Variant> given;
  if (!options.config.empty())
    executor.force(&given.emplace(tuner::load_given_variant(executor, workload->problem(), options.config)));

  const tuner::Verdict verdict = workload->verify();
  // A call with nothing to compute launches no kernel.
  const Choice choice = handle.last_choice().value_or(Choice{"", "", "none", "default"});
  nlohmann::ordered_json result{{"ok", !verdict.failure},
                                {"operation", family.name()},
                                {"input", workload->label()},
                                {"problem", family.operation().to_text(workload->problem())},
                                {"device", executor.device().info().name},
                                {"config", choice.config},
                                {"config_from", choice.config_from},
                                {"code_from", handle.compile_count() > 0 ? "compiled" : "cache"},
                                {"relative_error", verdict.error}};
  if (verdict.failure) result["error"] = verdict.failure->reason;
  if (options.time) result["time_us"] = median_time(executor, *workload);
  if (options.json) {
    print_json(result);
  } else {
    print_fields(result);
  }
  return verdict.failure ? 1 : 0;
}

}  // namespace kiln::cli
