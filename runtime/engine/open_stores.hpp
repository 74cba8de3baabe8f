// Opening a cache costs more than a look-up in it, so the process keeps a reader for each file.
#pragma once

#include <functional>

#include "runtime/engine/cache_files.hpp"

namespace kiln {

/// `look` sees one moment of the file as it is now, though it was replaced since the last use.
void read_store(const CacheFile& file, cache::Patience patience,
                const std::function<void(const cache::Store&)>& look);

void close_idle_stores();

}  // namespace kiln
