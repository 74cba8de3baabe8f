// Finds an entry's row and column in a COO pattern.
#pragma once

#include "common/platform.hip"
#include "sddmm/arguments.hpp"

namespace kiln::sddmm_kernels {

/// `Index` is unsigned, so that one comparison finds an index that is too small or too large.
template <class Index>
struct Position {
  static constexpr Index none = ~Index{0};

  Index row;
  Index column;

  /// As stored, with the base. An entry that does not exist reads as padding.
  static KILN_DEVICE Position read(const CooPattern& pattern, i64 entry, bool exists = true) {
    if (!exists) return {none, none};
    return {static_cast<const Index*>(pattern.row_indices)[entry],
            static_cast<const Index*>(pattern.column_indices)[entry]};
  }

  /// Whether either stored index is negative.
  KILN_DEVICE bool is_padding() const { return (row | column) > none / 2; }

  KILN_DEVICE Position from_zero(const CooPattern& pattern) const {
    return {row - static_cast<Index>(pattern.base), column - static_cast<Index>(pattern.base)};
  }

  /// Of a position counted from zero.
  KILN_DEVICE bool is_inside(const CooPattern& pattern) const {
    return row < static_cast<Index>(pattern.rows) && column < static_cast<Index>(pattern.columns);
  }
};

}  // namespace kiln::sddmm_kernels
