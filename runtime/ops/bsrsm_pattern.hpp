#pragma once

#include <algorithm>
#include <kiln/untyped.hpp>
#include <limits>

#include "runtime/support/error.hpp"

namespace kiln::ops::bsrsm {

/// A square block pattern in host memory.
template <class Index>
struct HostPattern {
  const Index* offsets;
  const Index* columns;
  int rows;
  std::int64_t blocks;
  Index base;

  static HostPattern of(const untyped::Bsr& a) {
    return {static_cast<const Index*>(a.row_offsets), static_cast<const Index*>(a.column_indices),
            static_cast<int>(a.block_rows), a.blocks, a.base};
  }

  /// Throws the first fault's status, naming its row.
  void check() const {
    check_offsets();
    if (!are_columns_sound()) report_first_fault();
  }

  // Both count from 0, and are for a checked pattern.
  int start_of(int row) const { return static_cast<int>(offsets[row] - base); }
  int column_at(int block) const { return static_cast<int>(columns[block] - base); }

 private:
  void check_offsets() const {
    if (offsets[0] != base)
      fail(kiln_status_invalid_value, "the first row offset of A is {}, but must be the base, {}", offsets[0],
           base);
    const Index* end = offsets + rows + 1;
    if (const Index* fall = std::is_sorted_until(offsets, end); fall != end)
      fail(kiln_status_invalid_value, "block row {} of A ends at offset {}, before it starts at {}",
           fall - offsets - 1 + base, fall[0], fall[-1]);
    if (end[-1] - base != blocks)
      fail(kiln_status_invalid_size, "A has {} blocks, but its row offsets count {}", blocks, end[-1] - base);
  }

  /// Columns may fail to rise only where a row starts. Counting over the whole array is much the fastest
  /// test.
  bool are_columns_sound() const {
    // The compiler vectorizes a loop whose length it knows.
    constexpr std::int64_t stretch = 64;
    const auto falls_in = [this](std::int64_t first, std::int64_t count) {
      int falls = 0;
      for (std::int64_t i = 0; i < count; ++i) falls += columns[first + i] <= columns[first + i - 1] ? 1 : 0;
      return falls;
    };
    std::int64_t falls = 0;
    std::int64_t block = 1;
    for (; block + stretch <= blocks; block += stretch) falls += falls_in(block, stretch);
    falls += falls_in(block, blocks - block);

    Index previous = std::numeric_limits<Index>::min();
    for (int row = 0; row < rows; ++row) {
      if (offsets[row] == offsets[row + 1]) continue;
      const Index first = columns[offsets[row] - base];
      falls -= first <= previous ? 1 : 0;
      previous = columns[offsets[row + 1] - base - 1];
      if (first < base || previous >= rows + base) return false;
    }
    return falls == 0;
  }

  [[noreturn, gnu::cold]] void report_first_fault() const {
    for (std::int64_t block = 0, row = 0;; ++block) {
      while (offsets[row + 1] - base == block) ++row;
      const Index* column = columns + block;
      if (*column < base || *column >= rows + base)
        fail(kiln_status_invalid_value, "block row {} of A has column {}, outside {} to {}", row + base,
             *column, base, rows - 1 + base);
      if (block == offsets[row] - base || column[0] > column[-1]) continue;
      if (column[0] == column[-1])
        fail(kiln_status_invalid_value, "block row {} of A has column {} twice", row + base, *column);
      fail(kiln_status_requires_sorted_storage, "block row {} of A has column {} after column {}", row + base,
           column[0], column[-1]);
    }
  }
};

}  // namespace kiln::ops::bsrsm
