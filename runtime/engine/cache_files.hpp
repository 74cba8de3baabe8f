// Which files make up the caches, and how far each can be trusted.
#pragma once

#include "cache/store.hpp"
#include "runtime/support/settings.hpp"

namespace kiln {

struct CacheFile {
  /// A host's file holds what library calls learn there, where the user's cache is shared.
  enum class Layer { user, host, site };

  std::filesystem::path path;
  Layer layer;
  /// Other hosts may write it, and its locks may not hold them back.
  bool is_shared = false;

  /// Follows links, as SQLite does, so that the checks look at the folder and journals that it uses.
  static CacheFile at(const std::filesystem::path& path, Layer layer);

  cache::Access reading() const { return is_shared ? cache::Access::glance : cache::Access::read; }
  /// Why its code must not be loaded, if someone else could have written that.
  std::optional<std::string> distrust() const;
  /// Throws a StoreError if a stranger's journal lies beside it, which SQLite would play into the file.
  void check_journals() const;
  /// For reading, after that check.
  cache::Store open() const;
};

enum class Hosts { own, all };

/// In the order in which they are searched. Only a site's must exist.
std::vector<CacheFile> cache_files(const Settings& settings, Hosts hosts);

}  // namespace kiln
