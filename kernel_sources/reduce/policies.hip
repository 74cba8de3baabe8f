// What each reduction makes of a lane's tile, how two totals combine, and what the last one gives.
//
// A total is a few words of 8 bytes, and all zeros is the total of nothing. Sums leave a tile in f64, so for
// narrower types their error does not grow with the length of the vector.
#pragma once

#include "common/conversions.hip"

namespace kiln::reduce_kernels {

/// `Unroll` packs of `Width` consecutive elements, `Step` elements apart. Those past the end are zeros.
template <class T, int Unroll, int Width, int Step>
struct Tile {
  enum : int { count = Unroll * Width };

  T x[count];
  T y[count];
  /// The number of the first element, and how many from it on exist.
  i64 first;
  int left;

  static KILN_DEVICE int offset_of(int element) { return element / Width * Step + element % Width; }

  /// `add(element, sum)` returns the sum with one more term. Short chains keep the error small.
  template <class Sum, class Add>
  static KILN_DEVICE Sum sum(Add add) {
    Sum sums[Width]{};
#pragma unroll
    for (int i = 0; i < count; ++i) sums[i % Width] = add(i, sums[i % Width]);
#pragma unroll
    for (int i = 1; i < Width; ++i) sums[0] = sums[0] + sums[i];
    return sums[0];
  }
};

template <class Real>
KILN_DEVICE Real absolute(Real value) {
  return bit_cast<Real>(bit_cast<BitsOf<Real>>(value) & ~BitsOf<Real>{0} >> 1);
}

template <class Real>
KILN_DEVICE Real absolute(Complex<Real> value) {
  return absolute(value.real) + absolute(value.imaginary);
}

template <class Real>
KILN_DEVICE Real add_square(Real value, Real sum) {
  return value * value + sum;
}

template <class Real>
KILN_DEVICE Real add_square(Complex<Real> value, Real sum) {
  return add_square(value.imaginary, add_square(value.real, sum));
}

template <class T, int Words>
struct Summing {
  using Element = T;
  using Total = Pack<f64, Words, 8>;
  enum : bool { has_y = false };
  enum : bool { gives_index = false };

  static KILN_DEVICE Total combine(Total total, const Total& other) {
#pragma unroll
    for (int i = 0; i < Words; ++i) total.elements[i] += other.elements[i];
    return total;
  }
};

/// `Result` is `T`, or f64 for f32.
template <class T, class Result>
struct Dot : Summing<T, is_complex<T> ? 2 : 1> {
  using Total = typename Dot::Summing::Total;
  using Sum = Compute<Result>;
  using Wide = Choose<is_complex<T>, c64, f64>;
  enum : bool { has_y = true };

  template <class Tile>
  static KILN_DEVICE Total total_of(const Tile& tile, bool is_conjugated) {
    return bit_cast<Total>(as<Wide>(Tile::template sum<Sum>([&](int i, Sum sum) {
      return multiply_add(conjugate_if(is_conjugated, as<Sum>(tile.x[i])), as<Sum>(tile.y[i]), sum);
    })));
  }

  static KILN_DEVICE Result finish(const Total& total) { return as<Result>(as<Sum>(bit_cast<Wide>(total))); }
};

template <class T>
struct Asum : Summing<T, 1> {
  using Total = typename Asum::Summing::Total;
  using Real = RealOf<Compute<T>>;

  template <class Tile>
  static KILN_DEVICE Total total_of(const Tile& tile, bool /*is_conjugated*/) {
    return {{Tile::template sum<Real>(
        [&](int i, Real sum) { return sum + absolute(as<Compute<T>>(tile.x[i])); })}};
  }

  static KILN_DEVICE RealOf<T> finish(const Total& total) {
    return as<RealOf<T>>(as<Real>(total.elements[0]));
  }
};

/// A tile whose squares leave the safe range is summed again from registers, scaled by a power of two. For
/// f64 the total keeps the usual, the scaled-down and the scaled-up sums apart.
template <class T>
struct Nrm2 : Summing<T, sizeof(RealOf<T>) == 8 ? 3 : 1> {
  using Total = typename Nrm2::Summing::Total;
  using Real = RealOf<Compute<T>>;
  enum : bool { is_double = sizeof(Real) == 8 };
  static constexpr Real least_safe = is_double ? 0x1p-900 : 0x1p-100;
  static constexpr Real up = is_double ? 0x1p600 : 0x1p90;
  static constexpr Real down = 1 / up;

  template <class Tile>
  static KILN_DEVICE Total total_of(const Tile& tile, bool /*is_conjugated*/) {
    const auto squares = [&](Real scale) {
      return Tile::template sum<Real>(
          [&](int i, Real sum) { return add_square(as<Compute<T>>(tile.x[i]) * scale, sum); });
    };
    const Real usual = squares(1);
    if ((usual >= least_safe && usual <= 1 / least_safe) || tile.left <= 0) return {{usual}};
    const bool is_small = usual < least_safe;
    const f64 scaled = squares(is_small ? up : down);
    if constexpr (is_double) {
      return {{0, is_small ? 0 : scaled, is_small ? scaled : 0}};
    } else {
      return {{scaled * (is_small ? f64{down} * down : f64{up} * up)}};
    }
  }

  static KILN_DEVICE RealOf<T> finish(const Total& total) {
    const f64 usual = total.elements[0];
    if constexpr (is_double) {
      const f64 large = total.elements[1];
      const f64 small = total.elements[2];
      if (large != 0) return square_root(large + usual * down * down) * up;
      return usual != 0 ? square_root(usual + small * down * down) : square_root(small) * down;
    } else {
      return as<RealOf<T>>(as<Real>(square_root(usual)));
    }
  }
};

/// The total is a rank, where the greatest wins and NaN is above all, and the index that has it.
template <class T, bool Greatest>
struct Extreme {
  using Element = T;
  using Total = Pack<u64, 2, 8>;
  using Bits = BitsOf<RealOf<Compute<T>>>;
  enum : bool { has_y = false };
  enum : bool { gives_index = true };

  static constexpr Bits infinity = sizeof(Bits) == 4 ? 0x7f800000 : 0x7ff0000000000000;

  /// A zero past the end ranks 0, and so comes after any element.
  template <class Tile>
  static KILN_DEVICE Total total_of(const Tile& tile, bool /*is_conjugated*/) {
    Bits ranks[Tile::count];
#pragma unroll
    for (int i = 0; i < Tile::count; ++i) {
      const Bits size = bit_cast<Bits>(absolute(as<Compute<T>>(tile.x[i])));
      // For a NaN this wraps around to above infinity.
      ranks[i] = Greatest ? size : infinity - size;
    }
    if (!Greatest && tile.left <= Tile::offset_of(Tile::count - 1)) {
#pragma unroll
      for (int i = 0; i < Tile::count; ++i) ranks[i] = Tile::offset_of(i) < tile.left ? ranks[i] : 0;
    }
    Bits best = 0;
#pragma unroll
    for (int i = 0; i < Tile::count; ++i) best = greatest(best, ranks[i]);
    // All NaNs rank alike.
    best = least<Bits>(best, infinity + 1);
    int offset = 0;
#pragma unroll
    for (int i = Tile::count - 1; i >= 0; --i) offset = ranks[i] >= best ? Tile::offset_of(i) : offset;
    return {{best + 1, static_cast<u64>(tile.first + offset)}};
  }

  static KILN_DEVICE Total combine(const Total& total, const Total& other) {
    const bool loses = other.elements[0] > total.elements[0] ||
                       (other.elements[0] == total.elements[0] && other.elements[1] < total.elements[1]);
    return {{select(loses, other.elements[0], total.elements[0]),
             select(loses, other.elements[1], total.elements[1])}};
  }

  static KILN_DEVICE i64 finish(const Total& total) { return static_cast<i64>(total.elements[1]) + 1; }
};

}  // namespace kiln::reduce_kernels
