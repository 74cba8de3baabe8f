// What calls leave in the cache for later. It is written in the background, many notes at a time.
#pragma once

#include "runtime/engine/cache_files.hpp"

namespace kiln {

void note_sighting(const CacheFile& file, const Settings& settings, const cache::Sighting& sighting);
void note_kernel_file(const CacheFile& file, const Settings& settings, const cache::KernelFile& declared);
void note_use(const CacheFile& file, const Settings& settings, const cache::Code& code);
/// Has code beyond the limit evicted.
void note_growth(const CacheFile& file, const Settings& settings);

}  // namespace kiln
