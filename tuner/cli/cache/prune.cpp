#include <fmt/format.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "cache/upkeep.hpp"
#include "tuner/caches/writable_cache.hpp"
#include "tuner/cli/cache/inspection.hpp"
#include "tuner/cli/output.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

/// Their code then serves every host. A host that is still at work starts a new file.
int gather_hosts(const tuner::WritableCache& own, Inspection& inspection) {
  int gathered = 0;
  for (const CacheFile& host : inspection.files()) {
    if (host.layer != CacheFile::Layer::host) continue;
    try {
      host.check_journals();
      const cache::Store source(host.path, cache::Access::read);
      own.update([&](cache::Store& store) {
        inspection.merge_into(store).take_all(source, !host.distrust());
        for (const cache::KernelFile& declared : source.kernel_files())
          if (!host.distrust()) store.put(declared);
      });
    } catch (const cache::StoreError& error) {
      if (!error.suggests_damage()) throw;
      inspection.settings().log(LogLevel::warning, fmt::format("{}; its host will repair it", error.what()));
      continue;
    }
    fs::remove(host.path);
    fs::remove(host.path.string() + ".locks");
    ++gathered;
  }
  return gathered;
}

}  // namespace

int prune_cache(const Options& options) {
  Inspection inspection(options);
  const Settings& settings = inspection.settings();
  const std::uintmax_t bytes_before = fs::exists(settings.cache) ? fs::file_size(settings.cache) : 0;
  const tuner::WritableCache own(settings);
  own.repair();
  const int hosts = gather_hosts(own, inspection);
  int damaged = 0;
  int evicted = 0;
  int measurements = 0;
  own.update([&](cache::Store& store) {
    damaged = cache::erase_damaged_code(store);
    evicted = cache::evict_code_beyond(store, options.code_limit.value_or(settings.code_limit_bytes));
    if (options.unused_for)
      evicted += cache::evict_code_unused_since(
          store, cache::seconds_now() - std::llround(options.unused_for->count()));
    if (options.measurements) measurements = cache::erase_measurements(store);
  });
  own.use(cache::compact);

  const std::uintmax_t bytes_after = fs::file_size(settings.cache);
  if (options.json) {
    print_json({{"ok", true},
                {"damaged_code_objects", damaged},
                {"evicted_code_objects", evicted},
                {"measurements", measurements},
                {"hosts", hosts},
                {"bytes_before", bytes_before},
                {"bytes_after", bytes_after}});
    return 0;
  }
  if (hosts > 0) fmt::print("Took in the files of {} hosts.\n", hosts);
  fmt::print(
      "Removed {} damaged code objects, {} little used ones and {} measurements. The file went from {} to {} "
      "bytes.\n",
      damaged, evicted, measurements, bytes_before, bytes_after);
  return 0;
}

}  // namespace kiln::cli
