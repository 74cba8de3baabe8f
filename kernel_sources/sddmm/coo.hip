// Finds an entry's row and column in a COO pattern.
#pragma once

#include "common/platform.hip"
#include "sddmm/arguments.hpp"

namespace kiln::sddmm_kernels {

/// The indices as stored, with their base. A negative one marks padding.
template <class Index>
struct Position {
  Index row;
  Index column;

  /// Entries past the end read as padding.
  static KILN_DEVICE Position of(const CooPattern& pattern, i64 entry) {
    if (entry >= pattern.entries) return {-1, -1};
    return {static_cast<const Index*>(pattern.row_indices)[entry],
            static_cast<const Index*>(pattern.column_indices)[entry]};
  }

  KILN_DEVICE bool is_padding() const { return (row | column) < 0; }

  KILN_DEVICE bool is_inside(const CooPattern& pattern) const {
    const auto base = static_cast<u64>(pattern.base);
    return static_cast<u64>(row) - base < static_cast<u64>(pattern.rows) &&
           static_cast<u64>(column) - base < static_cast<u64>(pattern.columns);
  }
};

}  // namespace kiln::sddmm_kernels
