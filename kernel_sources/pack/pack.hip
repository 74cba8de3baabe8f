// Copies matrices of either order to aligned rows, a tile at a time through shared memory.
#pragma once

#include "common/conversions.hip"
#include "pack/arguments.hpp"

namespace kiln::pack_kernels {

template <class T, int Columns>
struct Packing {
  using Arguments = pack_kernels::Arguments;

  enum : int { threads = pack_threads };
  enum : int { rows = tile_elements / Columns };
  enum : int { passes = tile_elements / threads };

  /// The part of a matrix that starts with a thread block's tile.
  struct Corner {
    const T* source;
    T* destination;
    i64 row_stride;
    i64 column_stride;
    unsigned rows;
  };

  static KILN_DEVICE void copy_tile(const Arguments& arguments, const Corner& corner, i64 first_column) {
    // The padding spreads a row's columns over the banks.
    __shared__ T tile[Columns][rows + 32 / Columns];
    const bool by_columns = corner.row_stride == 1;
    const auto row_of = [&](unsigned at) { return by_columns ? at % rows : at / Columns; };
    const auto column_of = [&](unsigned at) { return by_columns ? at / rows : at % Columns; };
    // A tile has no more rows than the block has threads, so a pass moves on by whole rows or columns.
    const unsigned row_step = row_of(threads);
    const unsigned column_step = column_of(threads);
    const unsigned row = row_of(threadIdx.x);
    const unsigned column = column_of(threadIdx.x);
    const auto columns = static_cast<unsigned>(least<i64>(arguments.columns - first_column, Columns));
    const T* source =
        corner.source + row * corner.row_stride + (first_column + column) * corner.column_stride;
    const i64 step = row_step * corner.row_stride + column_step * corner.column_stride;
    // `as` copies a complex number part by part, which keeps these in registers.
    T values[passes]{};
#pragma unroll
    for (int pass = 0; pass < passes; ++pass)
      if (row + pass * row_step < corner.rows && column + pass * column_step < columns)
        values[pass] = as<T>(source[pass * step]);
#pragma unroll
    for (int pass = 0; pass < passes; ++pass)
      tile[column + pass * column_step][row + pass * row_step] = as<T>(values[pass]);
    __syncthreads();
#pragma unroll
    for (int pass = 0; pass < passes; ++pass) {
      const unsigned to_row = pass * (threads / Columns) + threadIdx.x / Columns;
      const i64 to_column = first_column + threadIdx.x % Columns;
      if (to_row < corner.rows && to_column < arguments.destination_stride)
        corner.destination[to_row * arguments.destination_stride + to_column] =
            tile[threadIdx.x % Columns][to_row];
    }
    __syncthreads();
  }

  static KILN_DEVICE void run(const Arguments& arguments) {
#pragma unroll 1
    for (i64 z = blockIdx.z; z < arguments.first.batches + arguments.second.batches; z += gridDim.z) {
      const bool is_first = z < arguments.first.batches;
      const i64 batch = is_first ? z : z - arguments.first.batches;
      // Field by field, because a choice of structs would be one of addresses, which needs scratch memory.
      const Matrices& first = arguments.first;
      const Matrices& second = arguments.second;
      const i64 all_rows = select(is_first, first.rows, second.rows);
      const i64 row_stride = select(is_first, first.row_stride, second.row_stride);
      const i64 column_stride = select(is_first, first.column_stride, second.column_stride);
      const T* source = static_cast<const T*>(select(is_first, first.source, second.source)) +
                        batch * select(is_first, first.batch_stride, second.batch_stride);
      T* destination = static_cast<T*>(select(is_first, first.destination, second.destination));
#pragma unroll 1
      for (i64 row = i64{blockIdx.y} * rows; row < all_rows; row += i64{gridDim.y} * rows)
        copy_tile(
            arguments,
            {source + row * row_stride, destination + (batch * all_rows + row) * arguments.destination_stride,
             row_stride, column_stride, static_cast<unsigned>(least<i64>(all_rows - row, rows))},
            i64{blockIdx.x} * Columns);
    }
  }
};

}  // namespace kiln::pack_kernels
