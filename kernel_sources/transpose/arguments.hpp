// What the library passes to the transposing kernel. The library includes this file too.
#pragma once

namespace kiln::transpose_kernels {

struct Arguments {
  /// Stored by columns.
  const void* source;
  /// Stored by rows, whose padding becomes zeros.
  void* destination;
  long long rows;
  long long columns;
  long long source_stride;
  long long destination_stride;
};

constexpr int transpose_threads = 256;
constexpr int tile_elements = 2048;

}  // namespace kiln::transpose_kernels
