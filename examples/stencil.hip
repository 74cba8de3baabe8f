// One step of diffusion on a grid whose edges are insulated. T, THREADS and ROWS come from stencil.json.
#include <hip/hip_runtime.h>

/// A thread takes ROWS cells of one column, so that it reads most cells above and below only once.
__global__ void diffuse(T* __restrict__ out, const T* __restrict__ in, T rate, int rows, int columns) {
  const int x = blockIdx.x * THREADS + threadIdx.x;
  const int top = blockIdx.y * ROWS;
  if (x >= columns) return;
  const int left = x > 0 ? -1 : 0;
  const int right = x + 1 < columns ? 1 : 0;

  // All reads come before the first write, so that they are in flight together.
  T column[ROWS + 2];
  T sides[ROWS];
#pragma unroll
  for (int i = 0; i < ROWS + 2; ++i) {
    const T* cell = in + size_t(min(max(top + i - 1, 0), rows - 1)) * columns + x;
    column[i] = *cell;
    if (i > 0 && i <= ROWS) sides[i - 1] = cell[left] + cell[right];
  }
#pragma unroll
  for (int i = 0; i < ROWS; ++i) {
    const T around = column[i] + column[i + 2] + sides[i];
    if (top + i < rows)
      out[size_t(top + i) * columns + x] = column[i + 1] + rate * (around - 4 * column[i + 1]);
  }
}
