// What a new process waits for, when all of its code is in the cache.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "runtime/api/boundary.hpp"
#include "runtime/engine/space.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/process.hpp"
#include "tuner/bench/bench.hpp"
#include "tuner/measure/statistics.hpp"
#include "tuner/random_problem.hpp"

namespace kiln::bench {
namespace {

constexpr int processes = 9;
constexpr int measurements_per_winner = 10;

/// Each needs one kernel of its own, and none an analysis, which would open the cache before the clock
/// starts.
std::vector<Case> small_calls() {
  std::vector<Case> calls;
  for (const char* type : {"f32", "f64", "c32"}) {
    calls.push_back({"sddmm", {{"matrix", "stencil7:2"}, {"k", "32"}, {"preprocess", "no"}, {"type", type}}});
    calls.push_back({"bsrmm", {{"matrix", "stencil7:2"}, {"n", "4"}, {"type", type}}});
    calls.push_back({"dot", {{"n", "100"}, {"type", type}}});
  }
  return calls;
}

const tuner::WorkloadFamily& family_of(const Case& call) {
  return tuner::family_named(tuner::built_in_catalog(), call.operation);
}

void put_default_as_winner(cache::Store& store, const Problem& problem, const DeviceInfo& device) {
  const cache::Subject subject = subject_of(problem, device);
  const std::string config = problem.operation->to_text(Space(problem, device.architecture).default_config());
  store.put(cache::Winner{subject, device.name, config, "made up", "", 1, 1});
  for (int i = 0; i < measurements_per_winner; ++i)
    store.put(cache::Measurement{subject, fmt::format("made up {}", i), config, "", "ok", "", 1});
}

/// All are of this model. Drawn at random they lie far apart, which is the hardest case for finding the
/// nearest. Only the calls in f32 get winners of their own.
void fill(const std::filesystem::path& file, std::int64_t winners, const DeviceInfo& device) {
  const tuner::Catalog& catalog = tuner::built_in_catalog();
  cache::Store store(file, cache::Access::write);
  store.transact([&] {
    tuner::Random random(1);
    for (std::int64_t made = 0; made < winners;) {
      const Problem problem =
          tuner::random_problem(catalog.begin()[random.below(std::ssize(catalog))]->operation(), random);
      if (store.winner(subject_of(problem, device))) continue;
      put_default_as_winner(store, problem, device);
      ++made;
    }
    for (const Case& call : small_calls())
      if (call.request.at("type") == "f32")
        put_default_as_winner(
            store, family_of(call).problems_of(family_of(call).completed(call.request)).front(), device);
  });
}

nlohmann::json run_new_process(const std::filesystem::path& cache, const Options& options) {
  const Ending ending =
      Process({command_file().replace_filename("kiln-bench"), "--first-calls", "--device",
               std::to_string(options.device)},
              Process::Group::shared,
              {"KILN_CACHE=" + cache.string(), "KILN_SITE_CACHE=", "KILN_TUNE=off", "KILN_LOG=off"})
          .finish(Clock::time_point::max());
  if (!ending.succeeded) fail(kiln_status_internal_error, "a new process {}", ending.summary());
  return nlohmann::json::parse(ending.output);
}

}  // namespace

nlohmann::json time_first_calls(const Options& options) {
  const Handle handle(options.device);
  std::vector<std::unique_ptr<tuner::Workload>> workloads;
  for (const Case& call : small_calls())
    workloads.push_back(family_of(call).create(handle, family_of(call).completed(call.request)));
  handle.synchronize();

  nlohmann::json calls = nlohmann::json::array();
  Clock::time_point start = Clock::now();
  // The first handle made the context too, so another stands for what a handle costs.
  const Handle timed(options.device);
  for (const auto& workload : workloads) {
    workload->call();
    handle.synchronize();
    const double time = since(start).count() * 1e6;
    const Choice choice = handle.last_choice().value_or(Choice());
    calls.push_back(
        {{"us", time}, {"config_from", choice.config_from}, {"compiled", handle.compile_count() > 0}});
    start = Clock::now();
  }
  for (const auto& workload : workloads)
    if (const auto failure = workload->verify().failure)
      fail(kiln_status_internal_error, "kiln is wrong on {}: {}", workload->label(), failure->reason);
  return calls;
}

std::vector<Row> measure_start(const Case& subject, const Options& options) {
  const TemporaryFolder folder;
  const std::filesystem::path cache = folder.path() / "cache.db";
  const std::string& winners = subject.request.at("winners");
  fill(cache, std::stoll(winners), executor_of(Handle(options.device).get()).device().info());
  run_new_process(cache, options);

  std::vector<nlohmann::json> runs(processes);
  for (nlohmann::json& run : runs) run = run_new_process(cache, options);
  std::vector<Row> rows;
  for (const Case& call : small_calls()) {
    std::vector<double> times;
    for (const nlohmann::json& run : runs) {
      if (run.at(rows.size()).at("compiled"))
        fail(kiln_status_internal_error, "the cache did not serve {}", call.name());
      times.push_back(run.at(rows.size()).at("us"));
    }
    rows.push_back({.name = fmt::format("{} {} {}, {} other winners", rows.empty() ? "first:" : "further:",
                                        call.operation, call.request.at("type"), winners),
                    .config_from = runs.front().at(rows.size()).at("config_from"),
                    .kiln_us = tuner::median(times)});
  }
  return rows;
}

}  // namespace kiln::bench
