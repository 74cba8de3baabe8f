// The parallel part of the analysis: once each row has its level, a thread writes its step and its links.
#pragma once

#include "bsrsm/arguments.hpp"
#include "common/platform.hip"

namespace kiln::bsrsm_kernels {

struct Tables {
  using Arguments = TableArguments;
  enum : int { threads = table_threads };

  static KILN_DEVICE void run(const Arguments& arguments) {
    for (i64 row = grid_thread(); row < arguments.rows; row += grid_threads()) {
      write_row(arguments, static_cast<int>(row));
      if (row < arguments.level_count) pad(arguments, arguments.levels[row]);
    }
  }

 private:
  enum : int { ages = 8 };

  static KILN_DEVICE int index_at(const Arguments& arguments, const void* indices, int at) {
    const i64 index = arguments.has_wide_indices ? static_cast<const i64*>(indices)[at]
                                                 : static_cast<const int*>(indices)[at];
    return static_cast<int>(index - arguments.base);
  }

  static KILN_DEVICE int block_at(const Arguments& arguments, int at) {
    return arguments.blocks ? arguments.blocks[at] : at;
  }

  static KILN_DEVICE int position_of(const Arguments& arguments, const Placed& row) {
    return arguments.levels[row.level].first + row.rank;
  }

  /// Levels 1, 2, 3 to 4, 5 to 8, ... before a row have the ages 0, 1, 2, 3, ...
  static KILN_DEVICE int age_of(const Placed& row, const Placed& awaited) {
    return least(64 - __clzll(row.level - awaited.level - 1), ages - 1);
  }

  static KILN_DEVICE void write_row(const Arguments& arguments, int row) {
    int first = index_at(arguments, arguments.offsets, row);
    int end = index_at(arguments, arguments.offsets, row + 1);
    int middle = first;
    while (middle < end && index_at(arguments, arguments.columns, middle) < row) ++middle;
    const bool has_diagonal = middle < end && index_at(arguments, arguments.columns, middle) == row;
    if (arguments.is_upper) {
      first = middle + (has_diagonal ? 1 : 0);
    } else {
      end = middle;
    }
    const Placed own = arguments.placed[row];
    write_links(arguments, own, first, end);
    const int grandparent = own.parent < 0 ? -1 : arguments.placed[own.parent].parent;
    arguments.steps[position_of(arguments, own)] = {
        row, has_diagonal ? block_at(arguments, middle) : -1, own.first_link, end - first,
        grandparent < 0 ? -1 : position_of(arguments, arguments.placed[grandparent])};
  }

  /// The oldest first, by a counting sort. A long row then has only its last round left when the level before
  /// it ends.
  static KILN_DEVICE void write_links(const Arguments& arguments, const Placed& own, int first, int end) {
    __shared__ int counters[ages][threads];
    const auto counter = [](int age) -> int& { return counters[age][threadIdx.x]; };
    const auto awaited_at = [&](int at) {
      return arguments.placed[index_at(arguments, arguments.columns, at)];
    };
    for (int age = 0; age < ages; ++age) counter(age) = 0;
#pragma unroll 4
    for (int at = first; at < end; ++at) ++counter(age_of(own, awaited_at(at)));
    for (int age = ages - 1, next = own.first_link; age >= 0; --age) {
      next += counter(age);
      counter(age) = next - counter(age);
    }
    // Unrolled, this takes a third of the time that a first analysis waits for the compiler.
#pragma unroll 1
    for (int at = first; at < end; ++at) {
      const Placed awaited = awaited_at(at);
      arguments.links[counter(age_of(own, awaited))++] = {block_at(arguments, at),
                                                          position_of(arguments, awaited)};
    }
  }

  static KILN_DEVICE void pad(const Arguments& arguments, Level level) {
    for (int position = level.end; position % (1 << arguments.padding_bits) != 0; ++position)
      arguments.steps[position] = {};
  }
};

}  // namespace kiln::bsrsm_kernels
