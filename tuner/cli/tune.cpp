#include <nlohmann/json.hpp>

#include "runtime/device/backend.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/host.hpp"
#include "tuner/agenda.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/progress.hpp"
#include "tuner/cli/winners.hpp"
#include "tuner/interrupt.hpp"

namespace kiln::cli {
namespace {

using nlohmann::ordered_json;

constexpr Seconds usual_budget{20};
/// Less would go on making operands. A short budget then reaches only the first problems.
constexpr Seconds least_share{3};

struct Results {
  std::vector<tuner::Report> reports;
  std::vector<std::string> errors;
  std::size_t unfinished = 0;
  std::size_t spared = 0;
};

DeviceInfo choose_device(const Options& options, const tuner::Shard& shard, const Settings& settings) {
  const FoundBackend found = find_backend(settings);
  // A launcher that binds GPUs shows each rank only its own.
  const int by_rank = shard.local_rank.value_or(0) % static_cast<int>(found.devices.size());
  return found.device(options.device.value_or(by_rank));
}

std::string summary_of(const tuner::Report& report) {
  const tuner::Status& status = report.status;
  std::string text =
      fmt::format("{} on {}: {:.2f}x; tried {} of {} variants, {:.1f} a second",
                  report.winner.subject.operation, status.input, status.gain, status.tried, status.space_size,
                  static_cast<double>(status.tried) / report.search_time.count());
  if (status.resumed > 0) text += fmt::format("; {} known from before", status.resumed);
  std::map<std::string, int> counts;
  for (const auto& [config, failure] : report.failures) ++counts[failure.outcome];
  for (const auto& [outcome, count] : counts) text += fmt::format("; {} {}", count, outcome);
  return text;
}

Results tune_all(const std::vector<tuner::Task>& tasks, const Options& options, tuner::Tuner& tuner) {
  Results results{{}, {}, tasks.size()};
  Progress progress(tasks.size(), options.quiet);
  const Clock::time_point start = Clock::now();
  for (const tuner::Task& task : tasks) {
    const auto to_go = static_cast<double>(results.unfinished);
    const Seconds left = options.budget ? *options.budget - since(start) : usual_budget * to_go;
    if (&task != &tasks.front() && left < least_share / 2) break;
    progress.begin_problem(left);
    try {
      const Seconds share = std::min(left, std::max(left / to_go, least_share));
      results.reports.push_back(tuner.tune(task.on_earlier_operands(), share,
                                           [&](const tuner::Status& status) { progress.update(status); }));
      progress.say(summary_of(results.reports.back()));
      for (const std::string& note : results.reports.back().edge_notes) progress.say(note);
    } catch (const tuner::Interrupted& interruption) {
      results.errors.emplace_back(interruption.what());
      break;
    } catch (const cache::StoreError&) {
      throw;
    } catch (const std::runtime_error& error) {
      // One problem that is too large, say, must not end a night's run.
      if (!task.problem) throw;
      results.errors.push_back(fmt::format("{} {}: {}", task.family->name(),
                                           task.family->operation().to_text(*task.problem), error.what()));
      progress.say("failed");
    }
    --results.unfinished;
  }
  return results;
}

ordered_json report_as_json(const tuner::Report& report) {
  ordered_json failures = ordered_json::array();
  for (const auto& [config, failure] : report.failures)
    failures.push_back({{"config", config}, {"outcome", failure.outcome}, {"reason", failure.reason}});
  ordered_json object = to_json(ShownWinner{report.winner});
  object.update({{"space", report.status.space_size},
                 {"tried", report.status.tried},
                 {"resumed", report.status.resumed},
                 {"search_seconds", report.search_time.count()},
                 {"failures", failures},
                 {"edge_notes", report.edge_notes}});
  return object;
}

void print_results(const Results& results, const DeviceInfo& device, bool as_json) {
  for (const std::string& error : results.errors) fmt::print(stderr, "kiln: {}\n", printable(error));
  if (as_json) {
    ordered_json tuned = ordered_json::array();
    for (const tuner::Report& report : results.reports) tuned.push_back(report_as_json(report));
    print_json({{"ok", results.errors.empty()},
                {"device", device.ordinal},
                {"tuned", tuned},
                {"unfinished", results.unfinished},
                {"spared", results.spared},
                {"errors", results.errors}});
    return;
  }
  std::vector<ShownWinner> winners(results.reports.size());
  std::ranges::transform(results.reports, winners.begin(),
                         [](const tuner::Report& report) { return ShownWinner{report.winner}; });
  print_winners(winners);
  if (results.spared > 0)
    fmt::print("Problems left with the winner from their real operands: {}. --fresh tunes them too.\n",
               results.spared);
  if (results.unfinished > 0)
    fmt::print("Problems not finished: {}. Another run starts with them.\n", results.unfinished);
}

}  // namespace

int tune(const Options& options) {
  const Settings settings = Settings::from_environment();
  const tuner::Shard shard = tuner::Shard::parse(options.shard);
  options.scope.families(options.catalog);
  const tuner::WritableCache writable(settings);
  const DeviceInfo device = choose_device(options, shard, settings);
  tuner::Agenda agenda;
  writable.while_reading([&] {
    agenda = tuner::make_agenda(options.scope, shard, options.catalog, device, settings, options.fresh);
  });
  const auto& [tasks, spared] = agenda;
  if (tasks.empty() && spared == 0 && !options.json)
    fmt::print("Nothing to tune: {}.\n",
               shard.count > 1 ? "this shard has no share" : "no program has met a problem yet");

  tuner::catch_interrupts();
  // The runner needs a core of its own.
  const int workers = options.jobs.value_or(std::max(usable_cores() - 1, 1));
  tuner::Tuner tuner(settings, device, {workers, options.seed, options.fresh});
  Results results = tune_all(tasks, options, tuner);
  results.spared = spared;
  print_results(results, device, options.json);
  return results.errors.empty() ? 0 : 1;
}

}  // namespace kiln::cli
