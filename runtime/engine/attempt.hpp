// Using a cache file in a way that can fail no library call.
#pragma once

#include "runtime/engine/cache_files.hpp"

namespace kiln {

/// Gives `use` the time that it may wait for a lock. A StoreError is reported, once for each file, and makes
/// the result false. With `may_repair`, a file that seems damaged is then repaired in the background.
bool attempt(const CacheFile& file, const Settings& settings, bool may_repair,
             const std::function<void(cache::Patience)>& use);

bool attempt_change(const CacheFile& file, const Settings& settings,
                    const std::function<void(cache::Store&)>& change);

}  // namespace kiln
