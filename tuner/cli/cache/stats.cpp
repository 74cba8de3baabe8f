#include <nlohmann/json.hpp>

#include "cache/upkeep.hpp"
#include "tuner/cli/cache/each_file.hpp"
#include "tuner/cli/output.hpp"

namespace kiln::cli {
namespace {

using nlohmann::ordered_json;
using tuner::Standing;

ordered_json totals_as_json(const cache::Store& store, std::span<const ShownWinner> winners,
                            const std::vector<cache::CodeSummary>& summaries, const Settings& settings) {
  const cache::Totals totals = cache::totals_of(store);
  std::int64_t code_objects = 0;
  std::int64_t code_bytes = 0;
  for (const cache::CodeSummary& code : summaries) {
    code_objects += code.objects;
    code_bytes += code.bytes;
  }
  return {
      {"format", totals.format},
      {"file_bytes", std::filesystem::exists(store.file()) ? std::filesystem::file_size(store.file()) : 0},
      {"winners", winners.size()},
      {"stale", count_of(winners, Standing::stale)},
      {"unusable", count_of(winners, Standing::unusable)},
      {"measurements", totals.measurements},
      {"failed_measurements", totals.failed_measurements},
      {"seen", totals.sightings},
      {"code_objects", code_objects},
      {"code_bytes", code_bytes},
      {"code_limit_bytes", settings.code_limit_bytes}};
}

ordered_json groups_as_json(std::span<const ShownWinner> winners) {
  ordered_json groups = ordered_json::array();
  for (const std::span<const ShownWinner> group : by_operation_and_model(winners)) {
    ordered_json& object = groups.emplace_back(to_json(group.front().subject));
    object.erase("problem");
    object.update({{"device", group.front().device_name},
                   {"winners", group.size()},
                   {"stale", count_of(group, Standing::stale)},
                   {"mean_gain", mean_gain(group)}});
  }
  return groups;
}

}  // namespace

int cache_stats(const Options& options) {
  Inspection inspection(options);
  print_each_file(options, inspection, [&](const cache::Store& store, ordered_json& object) {
    const std::vector<ShownWinner> winners = inspection.assessed_winners(store);
    const std::vector<cache::CodeSummary> code = store.code_summary();
    const ordered_json totals = totals_as_json(store, winners, code, inspection.settings());
    if (options.json) {
      object.update(totals);
      object.update({{"operations", groups_as_json(winners)}, {"code", to_json(code)}});
      return;
    }
    print_fields(totals);
    if (!winners.empty()) {
      print_line("");
      print_table(summary_of(winners));
    }
    print_code(code);
  });
  return 0;
}

}  // namespace kiln::cli
