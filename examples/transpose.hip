// Transposes a row-major matrix through shared memory, so that both reads and writes are contiguous.
#include <hip/hip_runtime.h>

template <class T, int HEIGHT, int WIDTH, int THREADS>
__global__ void transpose(T* __restrict__ out, const T* __restrict__ in, int rows, int columns) {
  // The padding spreads a column over the banks.
  __shared__ T tile[HEIGHT][WIDTH + 1];
  const int top = blockIdx.y * HEIGHT;
  const int left = blockIdx.x * WIDTH;
#pragma unroll
  for (int first = 0; first < HEIGHT; first += THREADS / WIDTH) {
    const int y = first + threadIdx.x / WIDTH;
    const int x = threadIdx.x % WIDTH;
    // Repeating the edge needs no branch, so all of a thread's reads can be in flight together.
    tile[y][x] = in[size_t(min(top + y, rows - 1)) * columns + min(left + x, columns - 1)];
  }
  __syncthreads();
#pragma unroll
  for (int first = 0; first < WIDTH; first += THREADS / HEIGHT) {
    const int x = first + threadIdx.x / HEIGHT;
    const int y = threadIdx.x % HEIGHT;
    if (top + y < rows && left + x < columns) out[size_t(left + x) * rows + top + y] = tile[y][x];
  }
}

template <class T>
__global__ void transpose_plainly(T* out, const T* in, int rows, int columns) {
  const size_t i = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  if (i < size_t(rows) * columns) out[i % columns * rows + i / columns] = in[i];
}
