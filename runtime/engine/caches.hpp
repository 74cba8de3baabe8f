#pragma once

#include <functional>

#include "cache/store.hpp"
#include "runtime/device/device.hpp"
#include "runtime/engine/problem.hpp"
#include "runtime/support/settings.hpp"

namespace kiln {

cache::Subject subject_of(const Problem& problem, const DeviceInfo& device);

/// The user's cache and the site's, as a library call uses them: a failure is reported once and then
/// counts as a miss. No connection outlives a use, so a fork or a deleted file does no harm.
class Caches {
 public:
  enum class Layer { user, site };

  explicit Caches(const Settings& settings) : settings_(settings) {}

  /// Visits the user's cache and then the site's, until `visit` returns true.
  void search(const std::function<bool(const cache::Store&, Layer)>& visit) const;
  /// Only from files that strangers cannot write.
  std::optional<cache::Code> find_code(const std::string& key,
                                       const std::optional<std::string>& compiler) const;

  void keep(const cache::Code& code) const;
  void keep(const cache::Sighting& sighting) const;
  /// Opens the user's cache for writing.
  void update(const std::function<void(cache::Store&)>& change) const;

 private:
  enum class Purpose { choose, execute };

  void search(Purpose purpose, const std::function<bool(const cache::Store&, Layer)>& visit) const;

  const Settings& settings_;
};

}  // namespace kiln
