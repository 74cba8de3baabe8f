#include "runtime/engine/attempt.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "cache/repair.hpp"
#include "runtime/engine/background.hpp"
#include "runtime/support/blocked_signals.hpp"
#include "runtime/support/immortal.hpp"
#include "runtime/support/process.hpp"

namespace kiln {
namespace {

constexpr std::chrono::seconds patience_of_a_call{2};
/// After a wait in vain a file is still tried, but not waited for, for this long.
constexpr std::chrono::seconds impatience{30};
/// Checking a file reads all of it, and a repair that found no room will find none a moment later.
constexpr std::chrono::minutes between_repairs{10};

struct Trouble {
  Clock::time_point impatient_until = Clock::time_point::min();
  Clock::time_point next_repair = Clock::time_point::min();
};

void with_trouble_of(const CacheFile& file, const std::function<void(Trouble&)>& use) {
  static std::mutex mutex;
  static auto& troubles = immortal<std::map<std::filesystem::path, Trouble>>();
  const std::scoped_lock lock(mutex);
  use(troubles[file.path]);
}

void repair_later(const CacheFile& file, const Settings& settings) {
  run_in_background([file, settings] {
    attempt(file, settings, false, [&](cache::Patience wait) {
      if (const auto done = cache::repair(file.path, wait)) settings.log(LogLevel::warning, *done);
    });
  });
}

}  // namespace

bool attempt(const CacheFile& file, const Settings& settings, bool may_repair,
             const std::function<void(cache::Patience)>& use) {
  const Clock::time_point start = Clock::now();
  bool is_impatient = false;
  with_trouble_of(file, [&](const Trouble& trouble) { is_impatient = start < trouble.impatient_until; });
  try {
    const SurvivableFileLimit limit;
    file.check_journals();
    use(is_impatient ? cache::Patience() : patience_of_a_call);
    return true;
  } catch (const cache::StoreError& error) {
    const bool needs_command =
        error.suggests_damage() && file.layer == CacheFile::Layer::user && file.is_shared;
    settings.warn_once(fmt::format("{}; going on without it{}", error.what(),
                                   needs_command ? ". If that lasts, `kiln cache prune` repairs it" : ""),
                       file.path);
    bool needs_repair = false;
    with_trouble_of(file, [&](Trouble& trouble) {
      if (since(start) >= patience_of_a_call) trouble.impatient_until = after(impatience);
      needs_repair = may_repair && error.suggests_damage() && start >= trouble.next_repair;
      if (needs_repair) trouble.next_repair = after(between_repairs);
    });
    if (needs_repair) repair_later(file, settings);
    return false;
  }
}

bool attempt_change(const CacheFile& file, const Settings& settings,
                    const std::function<void(cache::Store&)>& change) {
  return attempt(file, settings, true, [&](cache::Patience wait) {
    cache::Store store(file.path, cache::Access::write, wait);
    change(store);
  });
}

}  // namespace kiln
