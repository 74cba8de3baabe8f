// The matrix instructions for f64, f16 and bf16, as one product of two small tiles by a whole wave.
#pragma once

#include "common/conversions.hip"

namespace kiln {

/// A lane has a position, which is a row of the left tile and a column of the right, and a share of k. At a
/// wave of 32 this is the layout of NVIDIA's m16n8 instructions, and at 64 that of AMD's 16 x 16 ones.
template <class T>
struct MatrixTile {
  using Sum = Compute<T>;

  enum : int { k_lanes = 4 };
  enum : int { positions = wave_size / k_lanes };
  /// Values of k in each lane. Which they are does not matter, so long as both tiles agree.
  enum : int { depth = sizeof(T) == 2 ? 4 : 1 };
  /// Positions of the right tile for which a lane gets sums, from `k_lane() * held`.
  enum : int { held = positions / k_lanes };

  static KILN_DEVICE int position() {
    if constexpr (wave_size == 32) return static_cast<int>(threadIdx.x % wave_size / k_lanes);
    const auto place = static_cast<int>(threadIdx.x % positions);
    // AMD's f64 instruction gives a lane the sums of every fourth place. So those get neighbouring positions.
    return sizeof(T) == 8 ? place % k_lanes * held + place / k_lanes : place;
  }
  static KILN_DEVICE int k_lane() {
    return static_cast<int>(wave_size == 32 ? threadIdx.x % k_lanes : threadIdx.x % wave_size / positions);
  }

  /// Multiplies two left tiles by one right tile. Every lane of the wave must call it.
  static KILN_DEVICE void multiply_add(const T (&left)[2][depth], const T (&right)[depth],
                                       Sum (&sums)[2][held]);
};

#ifdef KILN_EMULATOR

/// It goes by lanes, as the vendors' guides do, and so does not share a mistake in `position` or `k_lane`.
template <class T>
KILN_DEVICE void MatrixTile<T>::multiply_add(const T (&left)[2][depth], const T (&right)[depth],
                                             Sum (&sums)[2][held]) {
  constexpr int most_waves = 1024 / wave_size;
  __shared__ Sum registers[most_waves][3][wave_size][depth];
  auto& own = registers[threadIdx.x / wave_size];
  const auto lane = static_cast<int>(threadIdx.x % wave_size);
  for (int i = 0; i < depth; ++i)
    for (int tile = 0; tile < 3; ++tile) own[tile][lane][i] = as<Sum>(tile < 2 ? left[tile][i] : right[i]);
  sync_wave();
  for (int i = 0; i < held; ++i) {
    const int amd_row = sizeof(T) == 8 ? 4 * i + lane / 16 : lane / 16 * 4 + i;
    for (int k = 0; k < k_lanes * depth; ++k) {
      const int group = k / depth;
      const int left_lane = wave_size == 32 ? lane / 4 * 4 + group : 16 * group + lane % 16;
      const int right_lane = wave_size == 32 ? (lane % 4 * 2 + i) * 4 + group : 16 * group + amd_row;
      for (int tile = 0; tile < 2; ++tile)
        sums[tile][i] += own[tile][left_lane][k % depth] * own[2][right_lane][k % depth];
    }
  }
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

#elif defined(__gfx90a__) || defined(__gfx942__)

namespace mfma {

template <class T>
using Four = T __attribute__((ext_vector_type(4)));

template <class To, class T>
KILN_DEVICE Four<To> four_of(const T (&values)[4]) {
  return {bit_cast<To>(values[0]), bit_cast<To>(values[1]), bit_cast<To>(values[2]), bit_cast<To>(values[3])};
}

KILN_DEVICE Four<f64> multiply_add(const f64 (&a)[1], const f64 (&b)[1], Four<f64> sums) {
  return __builtin_amdgcn_mfma_f64_16x16x4f64(a[0], b[0], sums, 0, 0, 0);
}

KILN_DEVICE Four<f32> multiply_add(const bf16 (&a)[4], const bf16 (&b)[4], Four<f32> sums) {
  return __builtin_amdgcn_mfma_f32_16x16x16bf16_1k(four_of<short>(a), four_of<short>(b), sums, 0, 0, 0);
}

KILN_DEVICE Four<f32> multiply_add(const f16 (&a)[4], const f16 (&b)[4], Four<f32> sums) {
#ifdef __gfx90a__
  // Its f16 instruction takes all under 6e-5 for zero. That of f32 has the same layout, and keeps them.
#pragma unroll
  for (int i = 0; i < 4; ++i)
    sums = __builtin_amdgcn_mfma_f32_16x16x4f32(as<f32>(a[i]), as<f32>(b[i]), sums, 0, 0, 0);
  return sums;
#else
  return __builtin_amdgcn_mfma_f32_16x16x16f16(four_of<_Float16>(a), four_of<_Float16>(b), sums, 0, 0, 0);
#endif
}

}  // namespace mfma

/// A lane's sums lie in one column of the instruction's result, so the left tile is its second operand.
template <class T>
KILN_DEVICE void MatrixTile<T>::multiply_add(const T (&left)[2][depth], const T (&right)[depth],
                                             Sum (&sums)[2][held]) {
#pragma unroll
  for (int tile = 0; tile < 2; ++tile) {
    const auto result = mfma::multiply_add(right, left[tile], mfma::four_of<Sum>(sums[tile]));
#pragma unroll
    for (int i = 0; i < held; ++i) sums[tile][i] = result[i];
  }
}

#endif

}  // namespace kiln
