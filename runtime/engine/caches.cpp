#include "runtime/engine/caches.hpp"

#include <fmt/format.h>

#include "runtime/engine/operation.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

constexpr std::chrono::seconds patience{2};

bool is_open_to_strangers(const fs::path& file, Caches::Layer layer) {
  const fs::perms strangers = layer == Caches::Layer::user ? fs::perms::group_write | fs::perms::others_write
                                                           : fs::perms::others_write;
  std::error_code unreadable;
  const fs::file_status status = fs::status(file, unreadable);
  return !unreadable && (status.permissions() & strangers) != fs::perms::none;
}

void warn_about(const Settings& settings, const cache::StoreError& error) {
  settings.warn_once(fmt::format("{}; going on without it", error.what()));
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
    try {
      return visit(cache::Store(file, cache::Store::Access::read, patience), layer);
    } catch (const cache::StoreError& error) {
      warn_about(settings_, error);
      return false;
    }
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
  if (settings_.cache.empty()) return;
  try {
    cache::Store store(settings_.cache, cache::Store::Access::write, patience);
    change(store);
  } catch (const cache::StoreError& error) {
    warn_about(settings_, error);
  }
}

void Caches::keep(const cache::Code& code) const {
  update([&](cache::Store& store) { store.put(code); });
}

void Caches::keep(const cache::Sighting& sighting) const {
  update([&](cache::Store& store) {
    // Reading first spares a known problem the write lock.
    if (!store.has_seen(sighting.subject)) store.put(sighting);
  });
}

}  // namespace kiln
