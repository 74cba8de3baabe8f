#include <fmt/format.h>

#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>

#include "cache/schema.hpp"
#include "cache/winners_json.hpp"
#include "tuner/caches/writable_cache.hpp"
#include "tuner/cli/cache/inspection.hpp"
#include "tuner/cli/output.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

/// Empty for a database. It reads once from the start, so that a pipe will do.
std::optional<std::string> read_json(const fs::path& file) {
  std::ifstream stream(file == "-" ? "/dev/stdin" : file, std::ios::binary);
  if (!stream || fs::is_directory(file)) throw std::invalid_argument(std::strerror(stream ? EISDIR : errno));
  const std::uintmax_t size = fs::is_regular_file(file) ? fs::file_size(file) : 0;
  std::string text;
  for (std::string chunk(1 << 16, '\0'); stream.read(chunk.data(), std::ssize(chunk)).gcount() > 0;) {
    text.append(chunk, 0, static_cast<std::size_t>(stream.gcount()));
    if (text.starts_with(cache::sqlite_signature)) return std::nullopt;
    if (std::max(size, text.size()) > cache::most_json_bytes)
      throw std::invalid_argument(
          fmt::format("it is larger than the limit for JSON, {} MiB", cache::most_json_bytes >> 20));
  }
  if (stream.bad()) throw std::invalid_argument(std::strerror(errno));
  return text;
}

struct Sources {
  std::vector<cache::Winner> winners;
  std::vector<CacheFile> databases;
};

Sources read_sources(const std::vector<std::string>& files, const Settings& settings) {
  Sources sources;
  for (const std::string& file : files) {
    // A wildcard easily takes in the cache itself, which has nothing to add.
    if (std::error_code missing; fs::equivalent(file, settings.cache, missing)) continue;
    try {
      if (const std::optional<std::string> text = read_json(file)) {
        std::ranges::move(cache::winners_from_json(*text), std::back_inserter(sources.winners));
      } else {
        // Naming a file shows as much trust as listing it as a site's.
        sources.databases.push_back(CacheFile::at(file, CacheFile::Layer::site));
        sources.databases.back().open();
      }
    } catch (const std::invalid_argument& error) {
      throw std::runtime_error(fmt::format("cannot import {}: {}", file, error.what()));
    }
  }
  return sources;
}

void print_counts(const cache::Merge::Counts& counts) {
  fmt::print("Imported {} winners, {} measurements, {} seen problems and {} code objects.\n",
             counts.winners_taken, counts.measurements, counts.sightings, counts.code_objects);
  if (counts.winners_replacing + counts.winners_superseded > 0)
    fmt::print(
        "Of two winners for one problem, a legal one stays, then one from real operands, then the more "
        "recent: "
        "{} were replaced and {} left out.\n",
        counts.winners_replacing, counts.winners_superseded);
  if (counts.winners_unusable > 0)
    fmt::print(
        "Winners that are not legal here, and that calls will pass over: {}. `kiln cache verify` names "
        "them.\n",
        counts.winners_unusable);
  if (counts.code_refused > 0)
    fmt::print("Code objects left out, as they fail their checksum or everyone can write their file: {}.\n",
               counts.code_refused);
}

}  // namespace

int import_caches(const Options& options) {
  Inspection inspection(options);
  const Sources sources = read_sources(options.files, inspection.settings());
  cache::Merge::Counts counts;
  tuner::WritableCache(inspection.settings()).update([&](cache::Store& store) {
    cache::Merge merge = inspection.merge_into(store);
    for (const CacheFile& file : sources.databases) merge.take_all(file.open(), !file.distrust());
    for (const cache::Winner& winner : sources.winners) merge.take(winner);
    counts = merge.counts();
  });
  if (options.json) {
    print_json({{"ok", true},
                {"winners", counts.winners_taken},
                {"replaced", counts.winners_replacing},
                {"superseded", counts.winners_superseded},
                {"unusable", counts.winners_unusable},
                {"measurements", counts.measurements},
                {"seen", counts.sightings},
                {"code_objects", counts.code_objects},
                {"code_refused", counts.code_refused}});
  } else {
    print_counts(counts);
  }
  return 0;
}

}  // namespace kiln::cli
