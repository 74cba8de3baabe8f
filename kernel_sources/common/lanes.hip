// Counts over a wave, and sums over groups of neighbouring lanes. Every lane of the wave must take part.
#pragma once

#include "common/scalars.hip"

namespace kiln {

/// In how many lanes it holds.
KILN_DEVICE unsigned count_lanes(bool condition) { return count_bits(ballot(condition)); }

/// Numbers the lanes in which it holds, from `count` on, and adds them to that. The other lanes get the
/// number that the next would.
KILN_DEVICE unsigned number_lanes(bool condition, unsigned& count) {
  const u64 lanes = ballot(condition);
  const unsigned number = count + count_bits(lanes & ((u64{1} << threadIdx.x % wave_size) - 1));
  count += count_bits(lanes);
  return number;
}

template <int Lanes>
struct LaneGroup {
  static_assert(Lanes >= 1 && Lanes <= wave_size && (Lanes & (Lanes - 1)) == 0,
                "a group is a power of two of lanes within one wave");

  static KILN_DEVICE int lane() { return static_cast<int>(threadIdx.x % Lanes); }
  static KILN_DEVICE int index_in_block() { return static_cast<int>(threadIdx.x / Lanes); }

  /// Every lane gets the sum.
  template <class T>
  static KILN_DEVICE T sum(T value) {
    T values[] = {value};
    sum_all(values);
    return values[0];
  }

  /// The same for several values, whose shuffles then overlap.
  template <int Count, class T>
  static KILN_DEVICE void sum_all(T (&values)[Count]) {
#pragma unroll
    for (int mask = Lanes / 2; mask > 0; mask /= 2) {
#pragma unroll
      for (int i = 0; i < Count; ++i) values[i] = values[i] + shuffle_xor(values[i], mask);
    }
  }

  /// The first position whose sum `sum_each` may give to this lane.
  static KILN_DEVICE int first_of(int count) { return lane() * count / Lanes; }

  /// Sums each of the values over the group and calls `take(position, sum)` for it in exactly one lane.
  /// Each exchange halves the values that a lane carries, so `Count` sums cost about `Count` shuffles.
  template <int Count, class T, class Take>
  static KILN_DEVICE void sum_each(const T (&values)[Count], Take take, int first = first_of(Count)) {
    static_assert((Count & (Count - 1)) == 0, "the values are halved, so they number a power of two");
    if constexpr (Lanes == 1) {
#pragma unroll
      for (int i = 0; i < Count; ++i) take(first + i, values[i]);
    } else if constexpr (Count == 1) {
      const T total = sum(values[0]);
      if (lane() == 0) take(first, total);
    } else {
      constexpr int half = Count / 2;
      const bool upper = lane() >= Lanes / 2;
      T kept[half];
#pragma unroll
      for (int i = 0; i < half; ++i) {
        const T low = values[i];
        const T high = values[i + half];
        kept[i] = select(upper, high, low) + shuffle_xor(select(upper, low, high), Lanes / 2);
      }
      LaneGroup<Lanes / 2>::sum_each(kept, take, first);
    }
  }
};

}  // namespace kiln
