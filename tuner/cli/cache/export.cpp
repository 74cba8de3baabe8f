#include <fmt/format.h>
#include <strings.h>

#include <nlohmann/json.hpp>

#include "cache/winners_json.hpp"
#include "tuner/caches/write_lease.hpp"
#include "tuner/cli/cache/output_file.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/usage_error.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;
using Counts = cache::Merge::Counts;

/// A site's caches are not the user's to pass on.
void for_each_own(const Inspection& inspection,
                  const std::function<void(const CacheFile&, const cache::Store&)>& read) {
  // An empty export over a good one would lose it.
  if (std::ranges::all_of(inspection.files(),
                          [](const CacheFile& file) { return file.layer == CacheFile::Layer::site; }))
    throw std::runtime_error(inspection.settings().cache.empty()
                                 ? "there is no cache to export: set KILN_CACHE to a file"
                                 : fmt::format("there is no cache to export: {} does not exist",
                                               inspection.settings().cache.string()));
  for (const CacheFile& file : inspection.files()) {
    if (file.layer == CacheFile::Layer::site) continue;
    const std::unique_ptr<tuner::WriteLease> quiet = tuner::hold_still(file);
    read(file, file.open());
  }
}

Counts export_json(const fs::path& target, const Inspection& inspection) {
  std::vector<cache::Winner> winners;
  for_each_own(inspection, [&](const CacheFile& file, const cache::Store& store) {
    if (file.layer == CacheFile::Layer::user) winners = inspection.wanted_winners(store);
  });
  if (winners.empty() && inspection.has_filter())
    throw std::runtime_error("no winner matches, so nothing is written");
  write_text(target, inspection, cache::winners_as_json(winners));
  return {.winners_taken = static_cast<int>(winners.size())};
}

Counts export_database(const fs::path& target, Inspection& inspection) {
  if (inspection.has_filter())
    throw tuner::UsageError("a database is exported whole; filters need a .json file");
  Counts counts;
  replace_file(target, inspection, [&](const fs::path& draft) {
    cache::Store store(draft, cache::Access::write);
    cache::Merge merge = inspection.merge_into(store);
    store.transact([&] {
      for_each_own(inspection, [&](const CacheFile& file, const cache::Store& source) {
        merge.take_all(source, !file.distrust());
      });
    });
    counts = merge.counts();
  });
  return counts;
}

}  // namespace

int export_cache(const Options& options) {
  Inspection inspection(options);
  const fs::path target = options.output;
  const bool is_json = target == "-" || strcasecmp(target.extension().c_str(), ".json") == 0;
  const Counts counts = is_json ? export_json(target, inspection) : export_database(target, inspection);
  if (target == "-") return 0;
  if (options.json) {
    print_json({{"ok", true},
                {"file", target.string()},
                {"winners", counts.winners_taken},
                {"measurements", counts.measurements},
                {"code_objects", counts.code_objects},
                {"code_refused", counts.code_refused}});
    return 0;
  }
  print_line(fmt::format("Exported {} winners{} to {}.", counts.winners_taken,
                         is_json ? ""
                                 : fmt::format(", {} measurements and {} code objects", counts.measurements,
                                               counts.code_objects),
                         target.string()));
  if (counts.code_refused > 0)
    fmt::print("Code objects left out as damaged or not trusted: {}. `kiln cache verify` says why.\n",
               counts.code_refused);
  return 0;
}

}  // namespace kiln::cli
