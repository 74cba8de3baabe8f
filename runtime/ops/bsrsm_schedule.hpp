// The serial part of the analysis: it checks the pattern and finds each row's level, on the host.
#pragma once

#include <kiln/untyped.hpp>
#include <memory>

#include "bsrsm/arguments.hpp"

namespace kiln::ops::bsrsm {

/// Whether op(A) is solved from its last row to its first.
inline bool runs_backwards(const untyped::Triangle& a) {
  return (a.fill == kiln_fill_mode_upper) == (a.operation == kiln_operation_none);
}

/// A level is the block rows whose longest chains of dependencies are equally long.
struct Levels {
  std::int64_t count;
  std::int64_t links;
  /// The mean, over the levels, of the most links in one row.
  std::int64_t longest_row;
  /// Each level is padded to a multiple of 2^`padding_bits` steps, so that a wave need not span two.
  int padding_bits;
  std::int64_t steps;
};

/// Padding adds less than the rows over this.
constexpr std::int64_t rows_per_padding = 4;

struct Schedule {
  Levels levels;
  /// The lowest block row without a diagonal block, counted from 0.
  std::optional<std::int64_t> missing_diagonal;
  /// What the kernel that writes the tables needs, in one piece.
  std::unique_ptr<std::byte[]> memory;
  std::size_t bytes;
  /// Its pointers lead into `memory`, or are null: for the tables, and for the pattern unless A is
  /// transposed.
  bsrsm_kernels::TableArguments arguments;
};

/// A's offsets and indices are on the host. A fault in them throws its status, naming the row.
Schedule schedule_for(const untyped::Triangle& a);

}  // namespace kiln::ops::bsrsm
