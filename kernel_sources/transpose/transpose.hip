// Copies a column-major matrix to a row-major one, a tile at a time through shared memory.
#pragma once

#include "common/conversions.hip"
#include "transpose/arguments.hpp"

namespace kiln::transpose_kernels {

template <class T, int Columns>
struct Transpose {
  using Arguments = transpose_kernels::Arguments;

  static constexpr int threads = transpose_threads;
  static constexpr int rows = tile_elements / Columns;
  static constexpr int passes = tile_elements / threads;

  static KILN_DEVICE void run(const Arguments& arguments) {
    // The padding spreads a row's columns over the banks.
    __shared__ T tile[Columns][rows + 32 / Columns];
    const auto* source = static_cast<const T*>(arguments.source);
    auto* destination = static_cast<T*>(arguments.destination);
    for (i64 first_row = i64{blockIdx.y} * rows; first_row < arguments.rows;
         first_row += i64{gridDim.y} * rows) {
      const i64 first_column = i64{blockIdx.x} * Columns;
      // `as` copies a complex number part by part, which keeps these in registers.
      T values[passes]{};
#pragma unroll
      for (int pass = 0; pass < passes; ++pass) {
        const unsigned at = pass * threads + threadIdx.x;
        const i64 row = first_row + at % rows;
        const i64 column = first_column + at / rows;
        if (row < arguments.rows && column < arguments.columns)
          values[pass] = as<T>(source[column * arguments.source_stride + row]);
      }
#pragma unroll
      for (int pass = 0; pass < passes; ++pass) {
        const unsigned at = pass * threads + threadIdx.x;
        tile[at / rows][at % rows] = as<T>(values[pass]);
      }
      __syncthreads();
#pragma unroll
      for (int pass = 0; pass < passes; ++pass) {
        const unsigned at = pass * threads + threadIdx.x;
        const i64 row = first_row + at / Columns;
        const i64 column = first_column + at % Columns;
        if (row < arguments.rows && column < arguments.destination_stride)
          destination[row * arguments.destination_stride + column] = tile[at % Columns][at / Columns];
      }
      __syncthreads();
    }
  }
};

}  // namespace kiln::transpose_kernels
