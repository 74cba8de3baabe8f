#include "tuner/cli/cache/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <fstream>

#include "cache/schema.hpp"
#include "runtime/support/blocked_signals.hpp"
#include "runtime/support/descriptor.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const fs::path& target, const std::string& cause) {
  throw std::runtime_error(fmt::format("cannot write {}: {}", target.string(), cause));
}

bool is_special(const fs::path& file) { return fs::exists(file) && !fs::is_regular_file(file); }

bool is_database(const fs::path& file) {
  std::string start(cache::sqlite_signature.size(), '\0');
  std::ifstream(file, std::ios::binary).read(start.data(), std::ssize(start));
  return start == cache::sqlite_signature;
}

/// Export for import is an easy slip.
void check_nothing_is_lost(const fs::path& target, const fs::path& draft) {
  if (!is_database(target)) return;
  const std::string advice = "; remove it first if it should go";
  if (!is_database(draft)) refuse(target, "it is a database" + advice);
  try {
    const cache::Store next(draft, cache::Access::glance);
    const auto lost = std::ranges::count_if(
        cache::Store(target, cache::Access::glance).winners(), [&](const cache::Winner& winner) {
          const std::optional<cache::Winner> successor = next.winner(winner.subject);
          return !successor || successor->tuned_at < winner.tuned_at;
        });
    if (lost > 0)
      refuse(target,
             fmt::format("it has {} winners that this cache lacks or has only older{}", lost, advice));
  } catch (const cache::StoreError& error) {
    refuse(target, error.what() + advice);
  }
}

}  // namespace

void replace_file(const fs::path& target, const Inspection& inspection,
                  const std::function<void(const fs::path&)>& fill) {
  if (is_special(target)) refuse(target, "it is not a file");
  const fs::path place = fs::weakly_canonical(fs::absolute(target));
  for (const CacheFile& file : cache_files(inspection.settings(), Hosts::all))
    if (file.path == place) refuse(target, "it is a cache in use");
  // SQLite would play it into the new file.
  if (fs::exists(place.string() + "-journal")) refuse(target, "it is a database with a write under way");

  const SurvivableFileLimit limit;
  const fs::path draft = fmt::format("{}.{}.part", place.string(), getpid());
  const Descriptor created(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644));
  if (!created) refuse(target, std::strerror(errno));
  try {
    fill(draft);
    check_nothing_is_lost(target, draft);
    if (fsync(created.get()) != 0) refuse(target, std::strerror(errno));
    if (fs::exists(place)) fs::permissions(draft, fs::status(place).permissions());
    fs::rename(draft, place);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

void write_text(const fs::path& target, const Inspection& inspection, std::string_view text) {
  const auto fill = [&](const fs::path& file) {
    if (!(std::ofstream(file, std::ios::binary) << text << std::flush)) refuse(target, std::strerror(errno));
  };
  if (target == "-") {
    fmt::print("{}", text);
  } else if (is_special(target)) {
    fill(target);
  } else {
    replace_file(target, inspection, fill);
  }
}

}  // namespace kiln::cli
