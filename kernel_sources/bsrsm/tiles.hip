// The square tiles into which blocks are cut. A lane holds a whole one.
//
// Rows, columns and strips count in the order of solving, which for an upper triangle is backwards. Only
// `Blocks` knows that, so all else reads as a lower triangle.
#pragma once

#include "common/packs.hip"

namespace kiln::bsrsm_kernels {

template <class T, int Dim, int Side, bool ByRows, bool Upper, int Alignment>
struct Blocks {
  using Element = T;
  enum : int { dim = Dim };
  enum : int { side = Side };
  /// A strip is the rows of a block that one tile covers.
  enum : int { strips = (Dim + Side - 1) / Side };

  struct Tile {
    T elements[Side][Side];
  };

  /// Where a block stores a row or column of a strip. `Dim` or more is padding.
  static KILN_DEVICE int place(int strip, int within) {
    const int counted = strip * Side + within;
    return Upper ? strips * Side - 1 - counted : counted;
  }

  static KILN_DEVICE bool is_padding(int strip, int within) {
    return Dim % Side != 0 && place(strip, within) >= Dim;
  }

  /// Zeros for padding, and for all of it if the block is negative.
  static KILN_DEVICE Tile load(const void* values, int block, int row_strip, int column_strip) {
    const int first_line = place(ByRows ? row_strip : column_strip, Upper ? Side - 1 : 0);
    const int first_inner = place(ByRows ? column_strip : row_strip, Upper ? Side - 1 : 0);
    // A missing block has no address, and `values` may be null.
    const auto corner = [=] {
      return static_cast<const T*>(values) + i64{block} * (Dim * Dim) + (first_line * Dim + first_inner);
    };
    Tile tile;
#pragma unroll
    for (int line = 0; line < Side; ++line) {
#pragma unroll
      for (int inner = 0; inner < Side; inner += width) {
        typename Piece::Values piece{};
        if (block >= 0 && (Dim % Side == 0 || (first_line + line < Dim && first_inner + inner < Dim)))
          piece = Piece::load(corner() + line * Dim + inner);
#pragma unroll
        for (int i = 0; i < width; ++i)
          tile.elements[counted(ByRows ? line : inner + i)][counted(ByRows ? inner + i : line)] =
              piece.elements[i];
      }
    }
    return tile;
  }

  /// The strip's rows, or of a block stored by columns as much, since the other strips ask for the rest.
  static KILN_DEVICE void prefetch_share(const void* values, int block, int strip) {
    const int first_line = place(strip, Upper ? Side - 1 : 0);
    const T* first = static_cast<const T*>(values) + i64{block} * (Dim * Dim) + first_line * Dim;
    const int count = (Dim % Side == 0 ? Side : least(Side, Dim - first_line)) * Dim;
    prefetch({first, static_cast<unsigned>(count * sizeof(T))}, 0, 1);
    if constexpr (Side * Dim * sizeof(T) % 64 != 0) prefetch({first + count - 1, 1}, 0, 1);
  }

 private:
  enum : int { width = widest<T, Alignment, Dim, Side> };
  using Piece = Access<T, width, Alignment>;

  static KILN_DEVICE int counted(int stored) { return Upper ? Side - 1 - stored : stored; }
};

/// The triangle of a tile on the diagonal, made ready before the wait so that no division comes after it.
template <class Blocks>
class Triangle {
 public:
  using T = typename Blocks::Element;

  KILN_DEVICE Triangle(const void* values, int block, int strip, bool is_unit)
      : tile_(Blocks::load(values, block, strip, strip)), strip_(strip), oddities_(block < 0 ? missing : 0) {
#pragma unroll
    for (int row = 0; row < side; ++row) {
      T& element = tile_.elements[row][row];
      const bool is_zero = equals(element, 0);
      if (is_zero && !is_unit && !Blocks::is_padding(strip, row)) has_zero_pivot_ = true;
      element = select(is_zero || is_unit, T{1}, element);
      if (size_of(element) < tiny) {
        element = element * boost;
        oddities_ |= 1U << row;
      }
      element = settled(reciprocal(element));
    }
  }

  KILN_DEVICE bool has_zero_pivot() const { return has_zero_pivot_; }

  /// `sums` holds `Columns` values for each row.
  template <int Columns>
  KILN_DEVICE void solve(T (&sums)[Blocks::side * Columns]) const {
    // The usual case gets code of its own, which is half as long.
    oddities_ == 0 ? substitute<Columns>(sums, 0) : substitute<Columns>(sums, oddities_);
  }

 private:
  using Real = RealOf<T>;
  enum : int { side = Blocks::side };
  /// The reciprocal of a subnormal number may overflow, so both sides of its division are scaled up.
  static constexpr Real tiny = sizeof(Real) == 4 ? 0x1p-126 : 0x1p-1022;
  static constexpr Real boost = 0x1p54;
  enum : u32 { missing = 1U << side };

  template <int Columns>
  KILN_DEVICE void substitute(T (&sums)[Blocks::side * Columns], u32 oddities) const {
#pragma unroll
    for (int at = 0; at < side * Columns; ++at) {
      const int row = at / Columns;
      if ((oddities >> row & 1) != 0) sums[at] = sums[at] * boost;
      // Padding must stay zero even beside an infinity, since real rows multiply it.
      sums[at] = select(Blocks::is_padding(strip_, row), T{}, sums[at] * tile_.elements[row][row]);
      // The identity spreads no NaN.
      if ((oddities & missing) != 0) continue;
#pragma unroll
      for (int later = row + 1; later < side; ++later) {
        T& sum = sums[later * Columns + at % Columns];
        sum = multiply_add(-tile_.elements[later][row], sums[at], sum);
      }
    }
  }

  typename Blocks::Tile tile_;
  int strip_;
  /// A bit for each boosted row, and `missing`.
  u32 oddities_;
  bool has_zero_pivot_ = false;
};

}  // namespace kiln::bsrsm_kernels
