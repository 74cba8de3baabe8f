// A tile of C by matrix instructions. It has the interface of LaneProduct.
#pragma once

#include "bsrmm/operands.hip"
#include "common/matrix_tile.hip"

namespace kiln::bsrmm_kernels {

/// B's columns are the left tiles and A's rows the right, which is the narrower and so wastes less on a small
/// block. f32 is multiplied in f64, where it loses nothing. A complex row takes two positions, for its two
/// parts.
template <class Matrices, int RowCount, int ColumnCount>
class MatrixProduct {
  using T = typename Matrices::Element;
  using Factor = Choose<sizeof(T) == 2, T, f64>;
  using Tile = MatrixTile<Factor>;
  enum : int { parts = is_complex<T> ? 2 : 1 };
  static_assert(ColumnCount % 2 == 0, "an instruction takes two tiles of columns");

 public:
  using Sum = typename Tile::Sum;
  using Rows = typename Matrices::template Rows<Tile::positions / parts, RowCount>;
  using Columns = typename Matrices::template Columns<Tile::positions, ColumnCount>;

  enum : bool { uses_matrix_tile = true };
  enum : int { k_lanes = Tile::k_lanes };
  enum : int { lanes = wave_size };
  enum : int { sum_count = RowCount * ColumnCount * Tile::held };

  static KILN_DEVICE int k_lane() { return Tile::k_lane(); }
  static KILN_DEVICE int first_row() { return Rows::first(Tile::position() / parts); }
  static KILN_DEVICE int first_column() { return Columns::first(Tile::position()); }

  KILN_DEVICE Sum& sum(int i) {
    const int tile = i / Tile::held;
    return sums_[tile / ColumnCount][tile % ColumnCount / 2][tile % 2][i % Tile::held];
  }

  template <class OfA, class OfB>
  KILN_DEVICE void add(const OfA& a, const OfB& b, bool conjugate_a) {
    static_assert(OfA::depth % Tile::depth == 0, "a fragment must fill whole instructions");
#pragma unroll
    for (int step = 0; step < OfA::depth * parts; step += Tile::depth) {
#pragma unroll
      for (int pair = 0; pair < RowCount * ColumnCount / 2; ++pair) {
        const int row = pair % RowCount;
        const int column = pair / RowCount * 2;
        Factor left[2][Tile::depth];
        Factor right[Tile::depth];
#pragma unroll
        for (int i = 0; i < Tile::depth; ++i) {
          const int k = (step + i) / parts;
          left[0][i] = part_of(b(column, k), step % parts);
          left[1][i] = part_of(b(column + 1, k), step % parts);
          right[i] = factor_for(conjugate_if(conjugate_a, a(row, k)), step % parts);
        }
        Tile::multiply_add(left, right, sums_[row][column / 2]);
      }
    }
  }

  KILN_DEVICE void store(const Matrices& matrices, i64 block_row, int row, i64 column, bool is_wanted) const {
    if (!is_wanted) return;
#pragma unroll
    for (int held = 0; held < Tile::held; held += parts) {
      matrices.template store<Rows, Columns>(block_row,
                                             row + Rows::first((k_lane() * Tile::held + held) / parts),
                                             column + first_column(), [&](int i, int j) {
                                               const Sum* sums = sums_[i][j / 2][j % 2] + held;
                                               if constexpr (is_complex<T>) {
                                                 return c64{sums[0], sums[1]};
                                               } else {
                                                 return sums[0];
                                               }
                                             });
    }
  }

 private:
  static KILN_DEVICE Factor part_of(T value, int part) {
    if constexpr (is_complex<T>) {
      return part == 0 ? value.real : value.imaginary;
    } else {
      return value;
    }
  }

  /// What this lane's position takes of `a` to go with a part of B: of a for the real, of i * a for the
  /// imaginary.
  static KILN_DEVICE Factor factor_for(T a, int part_of_b) {
    if constexpr (is_complex<T>) {
      if (part_of_b == 1) a = {-a.imaginary, a.real};
    }
    return part_of(a, Tile::position() % parts);
  }

  Sum sums_[RowCount][ColumnCount / 2][2][Tile::held]{};
};

}  // namespace kiln::bsrmm_kernels
