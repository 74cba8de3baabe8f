#include "runtime/engine/caches.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/engine/attempt.hpp"
#include "runtime/engine/bookkeeping.hpp"
#include "runtime/engine/open_stores.hpp"
#include "runtime/engine/operation.hpp"

namespace kiln {

cache::Subject subject_of(const Problem& problem, const DeviceInfo& device) {
  return {device.architecture.name, device.compute_units, problem.operation->name(),
          problem.operation->to_text(problem)};
}

Caches::Caches(const Settings& settings, Reader reader)
    : settings_(settings),
      reader_(reader),
      files_(cache_files(settings, reader == Reader::call ? Hosts::own : Hosts::all)) {}

const CacheFile* Caches::learning_file() const {
  if (!settings_.cache.empty()) return &files_[files_.front().is_shared ? 1 : 0];
  return nullptr;
}

void Caches::read(const CacheFile& file, const std::function<void(const cache::Store&)>& look) const {
  std::error_code unreadable;
  if (file.layer != Layer::site && !std::filesystem::exists(file.path, unreadable)) return;
  if (reader_ == Reader::command && file.layer == Layer::user) {
    read_store(file, cache::Store::usual_patience, look);
    return;
  }
  attempt(file, settings_, &file == learning_file(),
          [&](cache::Patience patience) { read_store(file, patience, look); });
}

void Caches::search(const std::function<bool(const cache::Store&, Layer)>& visit) const {
  bool is_done = false;
  for (const CacheFile& file : files_)
    if (!is_done) read(file, [&](const cache::Store& store) { is_done = visit(store, file.layer); });
}

void Caches::find_code(const std::string& key, const std::optional<std::string>& compiler,
                       const std::function<bool(const cache::Code&)>& take) const {
  for (const CacheFile& file : files_) {
    if (const std::optional<std::string> reason = file.distrust()) {
      settings_.warn_once(fmt::format("the code in {} is not used, since {}", file.path.string(), *reason));
      continue;
    }
    std::vector<cache::Code> found;
    read(file, [&](const cache::Store& store) { found = store.all_code(key, compiler); });
    const auto taken = std::ranges::find_if(found, take);
    if (taken == found.end()) continue;
    if (file.layer != Layer::site) note_use(*learning_file(), settings_, *taken);
    return;
  }
}

bool Caches::update(const std::function<void(cache::Store&)>& change) const {
  return learning_file() != nullptr && attempt_change(*learning_file(), settings_, change);
}

CompileTurn Caches::turn_to_compile(const std::string& key) const {
  // Waiting is of use only if the holder's code can come back through the file.
  if (!update([](cache::Store& /*store*/) {}) || learning_file()->distrust()) return {};
  return {learning_file()->path, key};
}

void Caches::keep(const cache::Code& code) const {
  if (update([&](cache::Store& store) { store.put(code); })) note_growth(*learning_file(), settings_);
  if (settings_.cache.empty() && !settings_.cache_is_off)
    settings_.warn_once("HOME is not set, so compiled code is not kept; KILN_CACHE can name a file for it");
}

void Caches::note(const cache::KernelFile& declared) const {
  if (learning_file()) note_kernel_file(*learning_file(), settings_, declared);
}

void Caches::note(const cache::Sighting& sighting) const {
  if (learning_file()) note_sighting(*learning_file(), settings_, sighting);
}

}  // namespace kiln
