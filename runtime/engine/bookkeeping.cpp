#include "runtime/engine/bookkeeping.hpp"

#include <algorithm>
#include <map>
#include <mutex>

#include "cache/upkeep.hpp"
#include "runtime/engine/attempt.hpp"
#include "runtime/engine/background.hpp"
#include "runtime/support/immortal.hpp"

namespace kiln {
namespace {

/// Finer times would make every run of a program write.
constexpr std::int64_t seconds_between_uses = 3600;

struct Notes {
  std::vector<cache::Sighting> sightings;
  std::vector<cache::CodeUse> uses;
  std::vector<cache::KernelFile> kernel_files;
  bool has_grown = false;

  bool has_records() const { return !sightings.empty() || !uses.empty() || !kernel_files.empty(); }
};

void with_notes_for(const CacheFile& file, const std::function<void(Notes&)>& use) {
  static std::mutex mutex;
  static auto& by_file = immortal<std::map<std::filesystem::path, Notes>>();
  const std::scoped_lock lock(mutex);
  use(by_file[file.path]);
}

void write(Notes& notes, cache::Store& store, std::int64_t code_limit_bytes) {
  // Reading first spares a program that has run before the write lock.
  store.snapshot([&] {
    std::erase_if(notes.sightings,
                  [&](const cache::Sighting& seen) { return store.sighting(seen.subject).has_value(); });
    for (const cache::KernelFile& known : store.kernel_files()) std::erase(notes.kernel_files, known);
    std::erase_if(notes.uses, [&](const cache::CodeUse& use) {
      return store.last_use(use.key, use.compiler) > use.used_at - seconds_between_uses;
    });
  });
  if (notes.has_records()) {
    store.transact([&] {
      for (const cache::Sighting& sighting : notes.sightings) store.put(sighting);
      for (const cache::CodeUse& use : notes.uses) store.put(use);
      for (const cache::KernelFile& declared : notes.kernel_files) store.put(declared);
    });
  }
  if (notes.has_grown) cache::evict_code_beyond(store, code_limit_bytes);
}

void note(const CacheFile& file, const Settings& settings, const std::function<void(Notes&)>& add) {
  with_notes_for(file, add);
  // The first of these jobs writes for them all.
  run_in_background([file, settings] {
    Notes notes;
    with_notes_for(file, [&](Notes& waiting) { std::swap(notes, waiting); });
    if (!notes.has_records() && !notes.has_grown) return;
    attempt_change(file, settings,
                   [&](cache::Store& store) { write(notes, store, settings.code_limit_bytes); });
  });
}

}  // namespace

void note_sighting(const CacheFile& file, const Settings& settings, const cache::Sighting& sighting) {
  note(file, settings, [&](Notes& notes) { notes.sightings.push_back(sighting); });
}

void note_kernel_file(const CacheFile& file, const Settings& settings, const cache::KernelFile& declared) {
  note(file, settings, [&](Notes& notes) { notes.kernel_files.push_back(declared); });
}

void note_use(const CacheFile& file, const Settings& settings, const cache::Code& code) {
  note(file, settings,
       [&](Notes& notes) { notes.uses.push_back({code.key, code.compiler, cache::seconds_now()}); });
}

void note_growth(const CacheFile& file, const Settings& settings) {
  note(file, settings, [](Notes& notes) { notes.has_grown = true; });
}

}  // namespace kiln
