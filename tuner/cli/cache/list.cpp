#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tuner/cli/cache/each_file.hpp"
#include "tuner/cli/output.hpp"

namespace kiln::cli {
namespace {

using nlohmann::ordered_json;

/// Those with no winner in any of the caches, on the model that met them.
std::vector<cache::Sighting> untuned_in(const cache::Store& store, const Inspection& inspection) {
  std::vector<cache::Sighting> untuned = store.sightings();
  std::erase_if(untuned, [&](const cache::Sighting& seen) { return !inspection.wants(seen.subject); });
  for (const CacheFile& file : inspection.files()) {
    const cache::Store other = file.open();
    std::erase_if(untuned,
                  [&](const cache::Sighting& seen) { return other.winner(seen.subject).has_value(); });
  }
  return untuned;
}

void print_untuned(const std::vector<cache::Sighting>& untuned) {
  if (untuned.empty()) return;
  Table table{{"operation", "architecture", "problem"}};
  for (const cache::Sighting& seen : untuned)
    table.push_back({seen.subject.operation, seen.subject.architecture, seen.subject.problem});
  fmt::print("\nSeen but not tuned; `kiln tune --seen` takes them up:\n");
  print_table(table);
}

}  // namespace

int list_cache(const Options& options) {
  Inspection inspection(options);
  print_each_file(options, inspection, [&](const cache::Store& store, ordered_json& object) {
    const std::vector<ShownWinner> winners = inspection.assessed_winners(store);
    const std::vector<cache::Sighting> untuned = untuned_in(store, inspection);
    if (options.json) {
      ordered_json& listed = object["winners"] = ordered_json::array();
      for (const ShownWinner& winner : winners) listed.push_back(to_json(winner));
      object["untuned"] = ordered_json::array();
      for (const cache::Sighting& seen : untuned)
        object["untuned"].emplace_back(to_json(seen.subject))["sample"] = seen.sample;
      object["code"] = to_json(store.code_summary());
      return;
    }
    fmt::print("Winners{}: {}\n", inspection.has_filter() ? " that match" : "", winners.size());
    print_winners(winners);
    if (const std::int64_t stale = count_of(winners, tuner::Standing::stale); stale > 0)
      fmt::print("Stale winners: {}. They stay in use, and `kiln tune` takes them up again.\n", stale);
    print_untuned(untuned);
    if (!inspection.has_filter()) print_code(store.code_summary());
  });
  return 0;
}

}  // namespace kiln::cli
