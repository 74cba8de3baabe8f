// The matrix instructions for f64, f16 and bf16, as one product of two small tiles by a whole wave.
#pragma once

#include "common/conversions.hip"

namespace kiln {

/// A lane has a position, which is a row of the left tile and a column of the right, and a share of k. At a
/// wave of 32 this is the layout of NVIDIA's m16n8 instructions, and at 64 that of AMD's 16 x 16 ones.
template <class T>
struct MatrixTile {
  using Sum = Compute<T>;

  static constexpr int k_lanes = 4;
  static constexpr int positions = wave_size / k_lanes;
  /// Values of k in each lane. Which they are does not matter, so long as both tiles agree.
  static constexpr int depth = sizeof(T) == 2 ? 4 : 1;
  /// Positions of the right tile for which a lane gets sums, from `k_lane() * held`.
  static constexpr int held = positions / k_lanes;

  static KILN_DEVICE int position() {
    return static_cast<int>(wave_size == 32 ? threadIdx.x % wave_size / k_lanes : threadIdx.x % positions);
  }
  static KILN_DEVICE int k_lane() {
    return static_cast<int>(wave_size == 32 ? threadIdx.x % k_lanes : threadIdx.x % wave_size / positions);
  }

  /// Multiplies two left tiles by one right tile. Every lane of the wave must call it.
  static KILN_DEVICE void multiply_add(const T (&left)[2][depth], const T (&right)[depth],
                                       Sum (&sums)[2][held]);
};

#ifdef KILN_EMULATOR

template <class T>
KILN_DEVICE void MatrixTile<T>::multiply_add(const T (&left)[2][depth], const T (&right)[depth],
                                             Sum (&sums)[2][held]) {
  constexpr int most_waves = 1024 / wave_size;
  __shared__ Sum tiles[most_waves][3][positions][k_lanes * depth];
  auto& own = tiles[threadIdx.x / wave_size];
  for (int i = 0; i < depth; ++i)
    for (int tile = 0; tile < 3; ++tile)
      own[tile][position()][k_lane() * depth + i] = as<Sum>(tile < 2 ? left[tile][i] : right[i]);
  sync_wave();
  for (int tile = 0; tile < 2; ++tile)
    for (int i = 0; i < held; ++i)
      for (int k = 0; k < k_lanes * depth; ++k)
        sums[tile][i] += own[tile][position()][k] * own[2][k_lane() * held + i][k];
  sync_wave();
}

#elif defined(__CUDACC_RTC__)

template <>
KILN_DEVICE void MatrixTile<f64>::multiply_add(const f64 (&left)[2][1], const f64 (&right)[1],
                                               f64 (&sums)[2][2]) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
      : "+d"(sums[0][0]), "+d"(sums[0][1]), "+d"(sums[1][0]), "+d"(sums[1][1])
      : "d"(left[0][0]), "d"(left[1][0]), "d"(right[0]));
#else
#pragma unroll
  for (int tile = 0; tile < 2; ++tile)
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(sums[tile][0]), "+d"(sums[tile][1])
                 : "d"(left[tile][0]), "d"(right[0]));
#endif
}

#define KILN_MULTIPLY_16_BIT(T)                                                                              \
  template <>                                                                                                \
  KILN_DEVICE void MatrixTile<T>::multiply_add(const T(&left)[2][4], const T(&right)[4], f32(&sums)[2][2]) { \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." #T "." #T                                          \
                 ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                      \
                 : "+f"(sums[0][0]), "+f"(sums[0][1]), "+f"(sums[1][0]), "+f"(sums[1][1])                    \
                 : "r"(pair_of(left[0][0], left[0][1])), "r"(pair_of(left[1][0], left[1][1])),               \
                   "r"(pair_of(left[0][2], left[0][3])), "r"(pair_of(left[1][2], left[1][3])),               \
                   "r"(pair_of(right[0], right[1])), "r"(pair_of(right[2], right[3])));                      \
  }
KILN_MULTIPLY_16_BIT(f16)
KILN_MULTIPLY_16_BIT(bf16)
#undef KILN_MULTIPLY_16_BIT

#endif

}  // namespace kiln
