// Uses what HIP programs commonly do. Each thread t of one block of two waves writes its results in a row.
#include <hip/hip_runtime.h>

#include <cfloat>
#include <cmath>
#include <cstdint>

#include "common/lanes.hip"

namespace mine {

__constant__ int weights[2] = {3, 5};

__host__ __device__ __forceinline__ int twice(int x) { return 2 * x; }

extern "C" __global__ void __launch_bounds__(1024)
    ordinary(int32_t* __restrict__ rows, unsigned long* counters, float* sum, std::uint8_t small,
             double large) {
  extern __shared__ int mirror[];
  __shared__ float per_wave[128 / warpSize];
  const int t = hipThreadIdx_y * hipBlockDim_x + hipThreadIdx_x;
  mirror[t] = t;
  per_wave[t / warpSize] = -INFINITY;
  const uint odd = __syncthreads_count(t % 2);
  int* row = rows + size_t(t) * 10;
  row[0] = mirror[2 * warpSize - 1 - t];
  row[1] = __shfl(t, 3);
  row[2] = __shfl_down(t, 2, 8);
  row[3] = __shfl_up(t, 1);
  row[4] = __shfl_xor(t, 5, 16);
  row[5] = __popcll(__ballot(t % 4 == 0)) + 100 * __all(t >= 0) + 1000 * __any(t == warpSize - 1) +
           10000 * __all(t % warpSize < warpSize - 1);
  float4 quad = make_float4(1, 2, 3, std::sqrt(16.0F) + fabsf(-1) + expf(0)) * 2.0F;
  quad -= quad / make_float4(2, 2, 2, 2);
  row[6] = static_cast<int>(quad.w) + min(t, 1) + twice(weights[t % 2]) + __popc(7U) + __ffs(8);
  row[7] = kiln::LaneGroup<4>::sum(t);
  row[8] = small + static_cast<int>(large) + RADIUS;
#if FANCY
  row[9] = per_wave[0] < -FLT_MAX && odd == warpSize && M_PI < UINT32_MAX ? 1 : 0;
#endif
  atomicAdd(sum, 0.5F);
  auto* wide = reinterpret_cast<unsigned long long*>(counters);
  atomicAdd(wide, 2);
  atomicMax(wide + 1, static_cast<unsigned long long>(t));
  atomicCAS(wide + 2, 0ULL, 9ULL);
  atomicOr(wide + 3, 1ULL << t % 8);
  __threadfence();
  if (t % warpSize >= 8) return;
  row[9] += __shfl_xor(t, 1, 8) == (t ^ 1) ? 0 : 100;
}

}  // namespace mine
