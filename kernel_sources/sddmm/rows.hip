// A lane's share of a row of op(A) in registers, and its product with a share of a column. The products of a
// group's lanes add up to the dot product.
#pragma once

#include "common/matrix_tile.hip"

namespace kiln::sddmm_kernels {

/// In ordinary arithmetic.
template <class Read>
class LaneRow {
  using Sum = Compute<typename Read::Element>;

 public:
  KILN_DEVICE void take(bool conjugate, const typename Read::Fragment& row) {
#pragma unroll
    for (int at = 0; at < Read::depth; ++at) values_[at] = conjugate_if(conjugate, as<Sum>(row[at]));
  }

  KILN_DEVICE Sum times(const typename Read::Fragment& column) const {
    Sum part{};
#pragma unroll
    for (int at = 0; at < Read::depth; ++at) part = multiply_add(values_[at], as<Sum>(column[at]), part);
    return part;
  }

 private:
  Sum values_[Read::depth]{};
};

/// On the diagonal of a matrix instruction's result. The rest of it is wasted, but no 16-bit value has to be
/// widened. Every lane of the wave must multiply.
template <class Read>
class DiagonalRow {
  using Element = typename Read::Element;
  using Matrix = MatrixTile<Element>;
  static_assert(wave_size == 32, "the lanes that share a position must be neighbours");
  static_assert(sizeof(Element) == 2 && Read::depth % 8 == 0, "a column must fill both left tiles");

 public:
  KILN_DEVICE void take(bool /*conjugate*/, const typename Read::Fragment& row) { row_ = row; }

  KILN_DEVICE f32 times(const typename Read::Fragment& column) const {
    f32 sums[2][2][Matrix::held]{};
#pragma unroll
    for (int at = 0; at < Read::depth; at += 8) {
      Element left[2][Matrix::depth];
      Element right[2][Matrix::depth];
      deal(column, at, left);
      deal(row_, at, right);
      Matrix::multiply_add(left, right[0], sums[0]);
      Matrix::multiply_add(left, right[1], sums[1]);
    }
    const f32 nearest =
        select(Matrix::position() % 2 == 0, sums[0][0][0] + sums[1][1][0], sums[0][0][1] + sums[1][1][1]);
    return select(Matrix::position() / 2 == Matrix::k_lane(), nearest, 0.0F);
  }

 private:
  /// Pairs go to two tiles in turn. That is the order of the left tiles' registers, so a column is not moved.
  static KILN_DEVICE void deal(const typename Read::Fragment& vector, int first,
                               Element (&tiles)[2][Matrix::depth]) {
#pragma unroll
    for (int i = 0; i < 8; ++i) tiles[i / 2 % 2][i / 4 * 2 + i % 2] = vector[first + i];
  }

  typename Read::Fragment row_;
};

}  // namespace kiln::sddmm_kernels
