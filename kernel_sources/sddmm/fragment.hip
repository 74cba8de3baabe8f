// One lane's share of a row of op(A) or a column of op(B), and its way from memory.
#pragma once

#include "common/packs.hip"
#include "sddmm/formats.hip"

namespace kiln::sddmm_kernels {

/// How A and B are read: in tiles of k, of `Steps` packs a lane. If tiles are `Whole`, k is a multiple of
/// them.
template <class T, int Vector, int Steps, int Alignment, class Stride, bool OneTile, bool Whole,
          bool ContiguousA, bool ContiguousB>
struct Reading {
  using Element = T;
  using Move = Access<T, Vector, Alignment>;
  enum : int { depth = Steps * Vector };

  /// It starts as zeros, and what lies past the end of k stays so.
  struct Fragment {
    typename Move::Raw packs[Steps]{};

    KILN_DEVICE T operator[](int at) const {
      return Move::values_of(packs[at / Vector]).elements[at % Vector];
    }
  };

  /// One tile of each of an operand's vectors. Its packs alternate among `Lanes` lanes. A contiguous vector
  /// can be read to a multiple of `Vector`.
  template <int Lanes, bool Contiguous>
  class Source {
   public:
    KILN_DEVICE Source(const Vectors& vectors, i64 batch, i64 start, int length, int lane)
        : first_(pinned(of_batch<char>(vectors.values, batch) +
                        (start + lane * Vector) * (Contiguous ? i64{sizeof(T)} : vectors.stride))),
          stride_(static_cast<Stride>(vectors.stride)),
          left_(Whole ? Lanes * depth : length - lane * Vector) {}

    template <bool Once = false, class Index>
    KILN_DEVICE void load(Index index, Fragment& fragment) const {
#pragma unroll
      for (int step = 0; step < Steps; ++step) {
        const int at = step * Lanes * Vector;
        if (at >= left_) continue;
        if constexpr (Contiguous) {
          load_to<Once>(fragment.packs[step],
                        reinterpret_cast<const typename Move::Raw*>(first_ + wide_product(index, stride_)) +
                            step * Lanes);
        } else {
          typename Move::Values values{};
#pragma unroll
          for (int i = 0; i < Vector; ++i)
            if (at + i < left_)
              values.elements[i] = reinterpret_cast<const T*>(first_ + (at + i) * u64{stride_})[index];
          fragment.packs[step] = Move::raw_of(values);
        }
      }
    }

   private:
    const char* first_;
    Stride stride_;
    int left_;
  };

  template <int Lanes>
  struct Tile {
    Source<Lanes, ContiguousA> a;
    Source<Lanes, ContiguousB> b;
    bool is_first;
  };

  /// Summing each tile on its own keeps the rounding error of a long k small. And since the thread blocks
  /// that run together are at about the same tile, the caches have to hold only that slice of B.
  template <int Lanes, class Visit>
  static KILN_DEVICE void for_each_tile(const ProductArguments& arguments, i64 batch, int lane, Visit visit) {
    i64 start = 0;
#pragma unroll 1
    do {
      const int length = static_cast<int>(least<i64>(arguments.k - start, Lanes * depth));
      visit(Tile<Lanes>{
          {arguments.a, batch, start, length, lane}, {arguments.b, batch, start, length, lane}, start == 0});
      start += Lanes * depth;
    } while (!OneTile && start < arguments.k);
  }
};

/// Which of a wave's entries is a lane's `i`th.
KILN_DEVICE int slot(int i) { return i * wave_size + LaneGroup<wave_size>::lane(); }

/// Keeps the compiler from saving registers by putting each of the loads before it off until its use.
KILN_DEVICE void issue_loads() { sync_wave(); }

}  // namespace kiln::sddmm_kernels
