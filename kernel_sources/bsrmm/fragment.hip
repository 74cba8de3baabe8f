// One lane's share of a tile of A or B.
#pragma once

#include "common/packs.hip"

namespace kiln::bsrmm_kernels {

/// Deals a tile's rows or columns to `Lanes`: `Count` each, in runs that one access can move.
template <int Lanes, int Count, int Run>
struct Spread {
  static constexpr int count = Count;
  static constexpr int run = Run;
  static constexpr int size = Lanes * Count;

  static KILN_DEVICE int first(int lane) { return lane * Run; }
  /// From a lane's first to its `i`th.
  static KILN_DEVICE int offset(int i) { return i / Run * Lanes * Run + i % Run; }
};

/// `Depth` consecutive values of k for each of a lane's rows or columns.
template <class T, class Lines, int Depth>
struct Fragment {
  T values[Lines::count][Depth];

  /// `address(line, k)` counts the lane's own lines and values of k.
  template <bool AlongK, int Alignment, class Address>
  KILN_DEVICE void load(Address address) {
    constexpr int lines = AlongK ? 1 : Lines::run;
    constexpr int ks = AlongK ? widest<T, Alignment, Depth> : 1;
#pragma unroll
    for (int line = 0; line < Lines::count; line += lines) {
#pragma unroll
      for (int k = 0; k < Depth; k += ks) {
        const auto pack = Access<T, lines * ks, Alignment>::load(address(line, k));
#pragma unroll
        for (int i = 0; i < lines * ks; ++i) values[line + i / ks][k + i % ks] = pack.elements[i];
      }
    }
  }
};

}  // namespace kiln::bsrmm_kernels
