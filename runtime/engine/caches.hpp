#pragma once

#include <functional>

#include "runtime/device/device.hpp"
#include "runtime/engine/cache_files.hpp"
#include "runtime/engine/compile_turn.hpp"
#include "runtime/engine/problem.hpp"

namespace kiln {

cache::Subject subject_of(const Problem& problem, const DeviceInfo& device);

/// The user's cache and the site's, as a library call uses them: a failure is reported once and then
/// counts as a miss.
class Caches {
 public:
  using Layer = CacheFile::Layer;

  /// A command reads every host's file, and fails if it cannot read the user's.
  enum class Reader { call, command };

  explicit Caches(const Settings& settings, Reader reader = Reader::call);

  const Settings& settings() const { return settings_; }

  /// Visits the user's files and then the site's, until `visit` returns true.
  void search(const std::function<bool(const cache::Store&, Layer)>& visit) const;
  /// Offers each intact object to `take`, until that returns true. They come only from files that strangers
  /// cannot write. Without a compiler, any compiler's will do.
  void find_code(const std::string& key, const std::optional<std::string>& compiler,
                 const std::function<bool(const cache::Code&)>& take) const;

  CompileTurn turn_to_compile(const std::string& key) const;
  /// Others can find it on return.
  void keep(const cache::Code& code) const;
  /// In the background.
  void note(const cache::Sighting& sighting) const;
  void note(const cache::KernelFile& declared) const;
  /// Opens the file that takes what calls learn. Returns whether the change was made.
  bool update(const std::function<void(cache::Store&)>& change) const;

 private:
  void read(const CacheFile& file, const std::function<void(const cache::Store&)>& look) const;
  /// The host's if there is one, else the user's. Null if there is no cache.
  const CacheFile* learning_file() const;

  const Settings& settings_;
  Reader reader_;
  std::vector<CacheFile> files_;
};

}  // namespace kiln
