#pragma once

#include <functional>

#include "runtime/engine/cache_files.hpp"

namespace kiln::tuner {

/// The user's cache, for a command. Unlike a library call, a command fails if it cannot save. Each use opens
/// the file anew, so that nothing is written to one that has been deleted or replaced.
class WritableCache {
 public:
  /// Fails at once if the file cannot be written.
  explicit WritableCache(const Settings& settings);

  /// All of the change, or none. If it meets damage, the file is repaired and it runs again.
  void update(const std::function<void(cache::Store&)>& change) const;
  /// The same without a transaction.
  void use(const std::function<void(cache::Store&)>& action) const;
  /// The same for reads through `Caches`.
  void while_reading(const std::function<void()>& read) const {
    use([&](cache::Store& /*store*/) { read(); });
  }
  /// Checks the whole file, and repairs it if need be.
  void repair() const;

 private:
  void run(const std::function<void(cache::Store&)>& action, bool as_transaction) const;
  void repair_as_sole_writer() const;

  const Settings& settings_;
  CacheFile file_;
};

}  // namespace kiln::tuner
