// The lanes that share a vector: what each of them loads, and how their totals come together.
#pragma once

#include "common/packs.hip"
#include "reduce/arguments.hpp"
#include "reduce/policies.hip"

namespace kiln::reduce_kernels {

/// `Lanes` is part of a wave or a whole thread block. A team takes `Vectors` vectors at once, so that short
/// ones keep enough loads in flight.
template <class ThePolicy, int Lanes, int Width, int Unroll, int Vectors, bool Contiguous, bool ByPointers>
struct Team {
  using Policy = ThePolicy;
  using T = typename Policy::Element;
  using Total = typename Policy::Total;
  enum : int { lanes = Lanes };
  enum : int { vectors = Vectors };
  enum : int { words = sizeof(Total) / 8 };

  static KILN_DEVICE int lane() { return static_cast<int>(threadIdx.x % Lanes); }

  /// The lane's share of every `parts`-th tile from `part` on, of the vectors `first`, `first + apart`, ...
  static KILN_DEVICE void gather(const Arguments& arguments, i64 first, int apart, u32 part, u32 parts,
                                 Total (&totals)[Vectors]) {
    Source x(arguments.x, arguments, first, apart);
    Source y(Policy::has_y ? arguments.y : arguments.x, arguments, first, apart);
    const bool is_aligned = x.is_aligned() && y.is_aligned();
    const i64 step = i64{parts} * span;
    i64 start = i64{part} * span;
    // The first tile starts the totals, which for a short vector is all there is.
    add_tile<true>(arguments, x, y, is_aligned, start, totals);
    for (start += step; start < arguments.n; start += step)
      add_tile<false>(arguments, x, y, is_aligned, start, totals);
  }

  /// Every lane gets the team's total. All threads of the block call it.
  static KILN_DEVICE Total share(Total total) {
    total = share_in_wave < Lanes<wave_size ? Lanes : wave_size>(total);
    if constexpr (Lanes > wave_size) {
      constexpr int waves = Lanes / wave_size;
      __shared__ Total of_waves[waves];
      __syncthreads();
      if (threadIdx.x % wave_size == 0) of_waves[threadIdx.x / wave_size] = total;
      __syncthreads();
      total = share_in_wave<waves>(of_waves[threadIdx.x % waves]);
    }
    return total;
  }

 private:
  enum : int { span = Lanes * Width * Unroll };
  using LaneTile = Tile<T, Unroll, Width, Lanes * Width>;
  using Wide = Access<T, Width, Width == 1 ? alignof(T) : sizeof(T) * Width>;

  class Source {
   public:
    KILN_DEVICE Source(const Operand& operand, const Arguments& arguments, i64 first, int apart)
        : increment_(Contiguous ? 1 : operand.increment) {
#pragma unroll
      for (int i = 0; i < Vectors; ++i) {
        const i64 vector = least(first + i * apart, arguments.batch - 1);
        starts_[i] = ByPointers ? pinned(static_cast<const T* const*>(operand.values)[vector])
                                : static_cast<const T*>(operand.values) + vector * operand.stride;
        if (increment_ < 0) starts_[i] -= (arguments.n - 1) * increment_;
      }
    }

    /// The host cannot see the pointers of a batch, so the kernel looks for itself.
    KILN_DEVICE bool is_aligned() const {
      u64 all = 0;
#pragma unroll
      for (int i = 0; i < Vectors; ++i) all |= reinterpret_cast<u64>(starts_[i]);
      return all % Wide::alignment == 0;
    }

    /// In accesses of `Count` elements, each of which lies wholly before the end or after it.
    template <int Count>
    KILN_DEVICE void load(int vector, i64 first, int left, T (&values)[LaneTile::count]) const {
      using Piece = Choose<Count == 1, Access<T, 1, alignof(T)>, Wide>;
      const T* source = starts_[vector] + first * increment_;
#pragma unroll
      for (int i = 0; i < LaneTile::count; i += Count) {
        typename Piece::Values piece{};
        if (LaneTile::offset_of(i) < left) piece = Piece::load(source + LaneTile::offset_of(i) * increment_);
#pragma unroll
        for (int j = 0; j < Count; ++j) values[i + j] = piece.elements[j];
      }
    }

   private:
    const T* starts_[Vectors];
    i64 increment_;
  };

  template <int Count>
  static KILN_DEVICE void load(const Source& x, const Source& y, LaneTile (&tiles)[Vectors]) {
#pragma unroll
    for (int i = 0; i < Vectors; ++i) {
      x.template load<Count>(i, tiles[i].first, tiles[i].left, tiles[i].x);
      if constexpr (Policy::has_y) y.template load<Count>(i, tiles[i].first, tiles[i].left, tiles[i].y);
    }
  }

  /// Both ways of loading fill the same registers, so alignment does not change the order of a sum.
  template <bool IsFirst>
  static KILN_DEVICE void add_tile(const Arguments& arguments, const Source& x, const Source& y,
                                   bool is_aligned, i64 start, Total (&totals)[Vectors]) {
    const int length = static_cast<int>(least<i64>(arguments.n - start, span));
    LaneTile tiles[Vectors];
#pragma unroll
    for (int i = 0; i < Vectors; ++i) {
      tiles[i].first = start + lane() * Width;
      tiles[i].left = length - lane() * Width;
    }
    if (Width == 1 || (is_aligned && length % Width == 0)) {
      load<Width>(x, y, tiles);
    } else {
      load<1>(x, y, tiles);
    }
#pragma unroll
    for (int i = 0; i < Vectors; ++i) {
      const Total total = Policy::total_of(tiles[i], arguments.is_conjugated);
      if constexpr (IsFirst) {
        totals[i] = total;
      } else {
        totals[i] = Policy::combine(totals[i], total);
      }
    }
  }

  template <int Count>
  static KILN_DEVICE Total share_in_wave(Total total) {
#pragma unroll
    for (int mask = Count / 2; mask > 0; mask /= 2) {
      Total other;
#pragma unroll
      for (int i = 0; i < words; ++i) other.elements[i] = shuffle_xor(total.elements[i], mask);
      total = Policy::combine(total, other);
    }
    return total;
  }
};

}  // namespace kiln::reduce_kernels
