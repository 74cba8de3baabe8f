#include "runtime/engine/caches.hpp"

#include <fmt/format.h>

#include <map>
#include <mutex>

#include "runtime/engine/operation.hpp"
#include "runtime/support/immortal.hpp"
#include "runtime/support/process.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds patience{2};
/// After a wait in vain a file is still tried, but not waited for, for this long.
constexpr std::chrono::seconds impatience{30};

Clock::time_point impatient_until(const fs::path& file, Clock::time_point at_least = {}) {
  static std::mutex mutex;
  static auto& deadlines = immortal<std::map<fs::path, Clock::time_point>>();
  const std::scoped_lock lock(mutex);
  Clock::time_point& deadline = deadlines[file];
  return deadline = std::max(deadline, at_least);
}

bool is_open_to_strangers(const fs::path& file, Caches::Layer layer) {
  const fs::perms strangers = layer == Caches::Layer::user ? fs::perms::group_write | fs::perms::others_write
                                                           : fs::perms::others_write;
  std::error_code unreadable;
  const fs::file_status status = fs::status(file, unreadable);
  return !unreadable && (status.permissions() & strangers) != fs::perms::none;
}

void use(const fs::path& file, cache::Store::Access access, const Settings& settings,
         const std::function<void(cache::Store&)>& action) {
  const Clock::time_point start = Clock::now();
  try {
    cache::Store store(file, access, start < impatient_until(file) ? std::chrono::seconds(0) : patience);
    action(store);
  } catch (const cache::StoreError& error) {
    if (since(start) >= patience) impatient_until(file, after(impatience));
    settings.warn_once(fmt::format("{}; going on without it", error.what()));
  }
}

}  // namespace

cache::Subject subject_of(const Problem& problem, const DeviceInfo& device) {
  return {device.architecture.name, device.compute_units, problem.operation->name(),
          problem.operation->to_text(problem)};
}

void Caches::search(Purpose purpose, const std::function<bool(const cache::Store&, Layer)>& visit) const {
  const auto finds_it_in = [&](const fs::path& file, Layer layer) {
    if (purpose == Purpose::execute && is_open_to_strangers(file, layer)) {
      settings_.warn_once(fmt::format("others can write {}, so its code is not used", file.string()));
      return false;
    }
    bool found = false;
    use(file, cache::Store::Access::read, settings_,
        [&](const cache::Store& store) { found = visit(store, layer); });
    return found;
  };
  std::error_code unreadable;
  if (fs::exists(settings_.cache, unreadable) && finds_it_in(settings_.cache, Layer::user)) return;
  for (const fs::path& file : settings_.site_caches)
    if (finds_it_in(file, Layer::site)) return;
}

void Caches::search(const std::function<bool(const cache::Store&, Layer)>& visit) const {
  search(Purpose::choose, visit);
}

std::optional<cache::Code> Caches::find_code(const std::string& key,
                                             const std::optional<std::string>& compiler) const {
  std::optional<cache::Code> code;
  search(Purpose::execute, [&](const cache::Store& store, Layer /*layer*/) {
    code = store.code(key, compiler);
    return code.has_value();
  });
  return code;
}

void Caches::update(const std::function<void(cache::Store&)>& change) const {
  if (!settings_.cache.empty()) use(settings_.cache, cache::Store::Access::write, settings_, change);
}

void Caches::keep(const cache::Code& code) const {
  update([&](cache::Store& store) { store.put(code); });
}

void Caches::keep(const cache::Sighting& sighting) const {
  update([&](cache::Store& store) {
    // Reading first spares a known problem the write lock.
    if (!store.sighting(sighting.subject)) store.put(sighting);
  });
}

}  // namespace kiln
