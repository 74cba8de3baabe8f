// One lane's share of a tile of A or B.
#pragma once

#include "common/packs.hip"

namespace kiln::bsrmm_kernels {

/// Deals a tile's rows or columns to `Lanes`: `Count` each, in runs that one access can move.
template <int Lanes, int Count, int Run>
struct Spread {
  enum : int { count = Count };
  enum : int { run = Run };
  enum : int { size = Lanes * Count };

  static KILN_DEVICE int first(int lane) { return lane * Run; }
  /// From a lane's first to its `i`th.
  static KILN_DEVICE int offset(int i) { return i / Run * Lanes * Run + i % Run; }
};

/// `Depth` consecutive values of k for each of a lane's rows or columns, in the order that they have in
/// memory.
template <class T, class Lines, int Depth, bool AlongK>
class Fragment {
 public:
  enum : int { depth = Depth };

  /// `address(line, k)` counts the lane's own lines and values of k.
  template <int Alignment, class Address>
  KILN_DEVICE void load(Address address) {
    constexpr int run = AlongK ? widest<T, Alignment, Depth> : Lines::run;
    constexpr int across = AlongK ? Depth : Lines::count;
#pragma unroll
    for (int at = 0; at < Lines::count * Depth; at += run) {
      const T* source = AlongK ? address(at / across, at % across) : address(at % across, at / across);
      if constexpr (per_unit == 1 || run > 1) {
        const auto pack =
            Access<Unit, run / per_unit, Alignment>::load(reinterpret_cast<const Unit*>(source));
#pragma unroll
        for (int i = 0; i < run / per_unit; ++i) units_[at / per_unit + i] = pack.elements[i];
      } else {
        units_[at / 2] = pair_of(at % 2 == 0 ? *source : element(at - 1), *source);
      }
    }
  }

  KILN_DEVICE T operator()(int line, int k) const {
    return element(AlongK ? line * Depth + k : k * Lines::count + line);
  }

 private:
  /// 16-bit values stay in pairs until they are used, or each would take a register and wait for its load at
  /// once.
  using Unit = Choose<sizeof(T) == 2, u32, T>;
  enum : int { per_unit = sizeof(T) == 2 ? 2 : 1 };

  KILN_DEVICE T element(int at) const {
    if constexpr (per_unit == 1) {
      return units_[at];
    } else {
      T halves[2];
      split_pair(units_[at / 2], halves[0], halves[1]);
      return halves[at % 2];
    }
  }

  Unit units_[(Lines::count * Depth - 1) / per_unit + 1];
};

}  // namespace kiln::bsrmm_kernels
