#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tuner/cli/commands.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/winners.hpp"
#include "tuner/tuner.hpp"

namespace kiln::cli {
namespace {

using nlohmann::ordered_json;

struct Contents {
  std::vector<cache::Winner> winners;
  /// Seen problems that have no winner on the model that met them.
  std::vector<cache::Sighting> untuned;
  std::vector<cache::CodeSummary> code;
};

Contents contents_of(const std::filesystem::path& file) {
  const cache::Store store(file, cache::Store::Access::read);
  Contents contents{store.winners(), store.sightings(), store.code_summary()};
  std::erase_if(contents.untuned,
                [&](const cache::Sighting& seen) { return store.winner(seen.subject).has_value(); });
  return contents;
}

ordered_json contents_as_json(const Contents& contents, const std::filesystem::path& file) {
  ordered_json object{{"cache", file.string()},
                      {"winners", ordered_json::array()},
                      {"untuned", ordered_json::array()},
                      {"code", ordered_json::array()}};
  for (const cache::Winner& winner : contents.winners) object["winners"].push_back(to_json(winner));
  for (const cache::Sighting& seen : contents.untuned)
    object["untuned"].emplace_back(to_json(seen.subject))["sample"] = seen.sample;
  for (const cache::CodeSummary& code : contents.code)
    object["code"].push_back({{"target", code.target},
                              {"compiler", code.compiler},
                              {"objects", code.objects},
                              {"bytes", code.bytes}});
  return object;
}

void print_contents(const Contents& contents, const std::string& heading) {
  fmt::print("{}\nWinners: {}\n", printable(heading), contents.winners.size());
  print_winners(contents.winners);
  if (!contents.untuned.empty()) {
    Table table{{"operation", "architecture", "problem"}};
    for (const cache::Sighting& seen : contents.untuned)
      table.push_back({seen.subject.operation, seen.subject.architecture, seen.subject.problem});
    fmt::print("\nSeen but not tuned; `kiln tune --seen` takes them up:\n");
    print_table(table);
  }
  if (!contents.code.empty()) {
    Table table{{"target", "code objects", "bytes", "compiler"}};
    for (const cache::CodeSummary& code : contents.code)
      table.push_back({code.target, std::to_string(code.objects), std::to_string(code.bytes), code.compiler});
    fmt::print("\n");
    print_table(table);
  }
}

}  // namespace

int list_cache(const Options& options) {
  const Settings settings = Settings::from_environment();
  const bool exists = std::filesystem::exists(settings.cache);
  const Contents own = exists ? contents_of(settings.cache) : Contents();
  if (options.json) {
    ordered_json listing = contents_as_json(own, settings.cache);
    listing["site"] = ordered_json::array();
    for (const std::filesystem::path& file : settings.site_caches)
      listing["site"].push_back(contents_as_json(contents_of(file), file));
    print_json(listing);
    return 0;
  }
  print_contents(own, settings.cache.empty() ? "Cache: off"
                                             : fmt::format("Cache: {}{}", settings.cache.string(),
                                                           exists ? "" : " (not created yet)"));
  for (const std::filesystem::path& file : settings.site_caches)
    print_contents(contents_of(file), "\nSite cache: " + file.string());
  return 0;
}

int import_caches(const Options& options) {
  const Settings settings = Settings::from_environment();
  std::vector<cache::Store> sources;
  for (const std::string& file : options.files) {
    // A wildcard easily takes in the cache itself, which has nothing to add.
    std::error_code missing;
    if (!std::filesystem::equivalent(file, settings.cache, missing))
      sources.emplace_back(file, cache::Store::Access::read);
  }
  const cache::MergeCounts counts = tuner::open_for_writing(settings).merge(sources);
  if (options.json) {
    print_json({{"ok", true},
                {"winners", counts.winners_taken},
                {"replaced", counts.winners_replacing},
                {"superseded", counts.winners_superseded},
                {"measurements", counts.measurements},
                {"seen", counts.sightings},
                {"code_objects", counts.code_objects}});
  } else {
    fmt::print("Imported {} winners, {} measurements, {} seen problems and {} code objects.\n",
               counts.winners_taken, counts.measurements, counts.sightings, counts.code_objects);
    if (counts.winners_replacing + counts.winners_superseded > 0)
      fmt::print(
          "Of two winners for one problem, that from real operands or else the more recent stays: "
          "{} were replaced and {} left out.\n",
          counts.winners_replacing, counts.winners_superseded);
  }
  return 0;
}

}  // namespace kiln::cli
