// One lane's share of a row of op(A) or a column of op(B).
#pragma once

#include "common/lanes.hip"
#include "sddmm/arguments.hpp"

namespace kiln::sddmm_kernels {

/// `Steps` packs of a tile of k, interleaved with those of the group's other lanes. A tile may end early, at
/// a multiple of `Vector`; the packs past its `length` are neither loaded nor used.
template <class T, int Lanes, int Vector, int Steps, int Alignment>
struct Fragment {
  using Element = T;
  using Group = LaneGroup<Lanes>;
  static constexpr int lanes = Lanes;
  static constexpr int tile = Lanes * Vector * Steps;

  Pack<T, Vector, Alignment> packs[Steps];

  static KILN_DEVICE int offset_of(int step) { return (step * Lanes + Group::lane()) * Vector; }

  template <bool Contiguous>
  KILN_DEVICE void load(const Vectors& vectors, i64 index, i64 start, int length) {
    const auto* values = static_cast<const T*>(vectors.values);
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
      if (offset_of(step) >= length) continue;
      if constexpr (Contiguous) {
        const T* first = values + start + offset_of(0) + index * vectors.stride;
        packs[step] = reinterpret_cast<const Pack<T, Vector, Alignment>*>(first)[step * Lanes];
      } else {
#pragma unroll
        for (int i = 0; i < Vector; ++i)
          packs[step].elements[i] = values[(start + offset_of(step) + i) * vectors.stride + index];
      }
    }
  }

  KILN_DEVICE T dot(bool conjugate, const Fragment& other, int length) const {
    T sum{};
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
      if (offset_of(step) >= length) continue;
#pragma unroll
      for (int i = 0; i < Vector; ++i)
        sum = multiply_add(conjugate_if(conjugate, packs[step].elements[i]), other.packs[step].elements[i],
                           sum);
    }
    return sum;
  }
};

}  // namespace kiln::sddmm_kernels
