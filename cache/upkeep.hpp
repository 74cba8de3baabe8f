// Counting, checking and shrinking a store. Nothing here removes a winner.
#pragma once

#include "cache/store.hpp"

namespace kiln::cache {

struct Totals {
  int format = 0;
  std::int64_t measurements = 0;
  std::int64_t failed_measurements = 0;
  std::int64_t sightings = 0;
};

Totals totals_of(const Store& store);

/// What is wrong with the pages and tables, in words.
std::vector<std::string> structural_faults(const Store& store);
/// The objects that fail their checksum, without their bytes.
std::vector<Code> damaged_code(const Store& store);

// Each returns the number of rows removed.

/// The least recently used go first, until the rest fit.
int evict_code_beyond(Store& store, std::int64_t limit_bytes);
int evict_code_unused_since(Store& store, std::int64_t seconds_since_1970);
int erase_damaged_code(Store& store);
int erase_measurements(Store& store);

/// Gives free pages back to the file system. Not within a transaction.
void compact(Store& store);

}  // namespace kiln::cache
