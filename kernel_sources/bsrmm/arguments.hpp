// What the library passes to the bsrmm kernels. The library includes this file too.
#pragma once

#include "common/byte_range.hpp"
#include "common/scalar_argument.hpp"

namespace kiln::bsrmm_kernels {

struct Arguments {
  const void* row_offsets;
  const void* column_indices;
  const void* a;
  const void* b;
  void* c;
  long long block_rows;
  long long n;
  /// With the padding of a packed B.
  long long b_columns;
  long long b_stride;
  long long c_stride;
  /// Where this launch's grid starts, in thread blocks. A grid's dimensions are limited, and C's are not.
  long long first_row_group;
  long long first_column_group;
  ScalarArgument alpha;
  ScalarArgument beta;
  int base;
  /// Of the direct kernel: the strips that a thread block owns. Its other teams only help with long rows.
  int strips_per_block;
  /// Of the direct kernel: arrays that its first threads ask for at once, so that a row's chain of dependent
  /// loads finds them in the cache.
  ByteRange prefetched[4];
  unsigned prefetchers;
  bool conjugate_b;
};

}  // namespace kiln::bsrmm_kernels
