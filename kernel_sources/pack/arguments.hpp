// What the library passes to the packing kernel. The library includes this file too.
#pragma once

namespace kiln::pack_kernels {

/// Strides count elements, and one of the first two is 1.
struct Matrices {
  const void* source;
  /// Stored by rows, whose padding becomes zeros, one matrix after the other.
  void* destination;
  long long rows;
  long long row_stride;
  long long column_stride;
  long long batch_stride;
  long long batches;
};

/// One launch packs two operands, since a second would take as long as a small operand does.
struct Arguments {
  Matrices first;
  Matrices second;
  long long columns;
  long long destination_stride;
};

constexpr int pack_threads = 256;
constexpr int tile_elements = 2048;

}  // namespace kiln::pack_kernels
