// Where the elements of A, B and C lie, and how sums become C.
#pragma once

#include "bsrmm/arguments.hpp"
#include "bsrmm/fragment.hip"

namespace kiln::bsrmm_kernels {

/// A place along a block row, whose blocks are each cut into `Pieces` of k.
template <class Index, unsigned Pieces>
struct Cursor {
  Index block;
  unsigned piece;

  KILN_DEVICE Cursor operator+(unsigned pieces) const {
    return {block + (piece + pieces) / Pieces, (piece + pieces) % Pieces};
  }
};

/// With `RowsFirst`, the grid finishes some columns of C before it starts the next, which keeps a scattered
/// pattern's B in the cache. Otherwise it finishes some rows, and reads A once.
template <bool RowsFirst>
struct Sweep {
  static KILN_DEVICE i64 row_group(const Arguments& arguments) {
    return arguments.first_row_group + (RowsFirst ? blockIdx.x : blockIdx.y);
  }
  static KILN_DEVICE i64 column_group(const Arguments& arguments) {
    return arguments.first_column_group + (RowsFirst ? blockIdx.y : blockIdx.x);
  }
};

/// `Alignment` divides every array's address and stride, and the length of a row-major row.
template <class T, class IndexType, int Dim, bool AByRows, bool BByRows, bool CByRows, int Alignment>
class Operands {
 public:
  using Element = T;
  using Index = IndexType;

  static constexpr int dim = Dim;
  static constexpr int alignment = Alignment;
  static constexpr bool a_along_k = AByRows;
  static constexpr bool b_along_k = !BByRows;

  // Lanes take single lines in turn where runs would not make their loads wider.
  template <int Lanes, int Count>
  using Rows = Spread<Lanes, Count, !AByRows || Lanes == 1 ? widest<T, Alignment, Count, Dim> : 1>;
  template <int Lanes, int Count>
  using Columns = Spread<Lanes, Count, BByRows || (CByRows && Lanes == 1) ? widest<T, Alignment, Count> : 1>;

  KILN_DEVICE explicit Operands(const Arguments& arguments)
      : arguments_(arguments),
        alpha_(read_scalar<Compute<T>>(arguments.alpha)),
        beta_(read_scalar<Compute<T>>(arguments.beta)) {}

  KILN_DEVICE bool changes_nothing() const { return equals(alpha_, 0) && equals(beta_, 1); }
  /// A * conj(B) is conj(conj(A) * B), and a lane holds less of A.
  KILN_DEVICE bool conjugates() const { return arguments_.conjugate_b; }

  /// With alpha 0 every row is empty, so that A and B are not read. So is a row past the last.
  KILN_DEVICE Index first_block(i64 block_row) const {
    if (!arguments_.row_offsets || equals(alpha_, 0)) return 0;
    return from_zero(arguments_.row_offsets, least(block_row, arguments_.block_rows));
  }
  KILN_DEVICE Index block_column(Index block) const { return from_zero(arguments_.column_indices, block); }

  /// For an access to `Run` rows. Those past the block's end read as its last, and their sums are dropped.
  template <int Run, int TileRows>
  KILN_DEVICE const T* a(Index block, int row, int k) const {
    if (Dim % TileRows != 0) row = least(row, Dim - Run);
    return static_cast<const T*>(arguments_.a) + static_cast<i64>(block) * (Dim * Dim) +
           (AByRows ? row * Dim + k : k * Dim + row);
  }

  /// Likewise for `Run` columns.
  template <int Run>
  KILN_DEVICE const T* b(Index block_column, int k, i64 column) const {
    const T* values = static_cast<const T*>(arguments_.b);
    const i64 row = static_cast<i64>(block_column) * Dim + k;
    column = least(column, arguments_.n - Run);
    return BByRows ? values + column + row * arguments_.b_stride
                   : values + column * arguments_.b_stride + row;
  }

  /// Stores `sum_at(i, j)` for a lane's rows and columns, which start at `row` of the block and at `column`.
  template <class LaneRows, class LaneColumns, class SumAt>
  KILN_DEVICE void store(i64 block_row, int row, i64 column, SumAt sum_at) const {
    constexpr int rows = CByRows ? 1 : LaneRows::run;
    constexpr int columns = CByRows ? LaneColumns::run : 1;
    const i64 row_step = CByRows ? arguments_.c_stride : 1;
    const i64 column_step = CByRows ? 1 : arguments_.c_stride;
    T* first = static_cast<T*>(arguments_.c) + (block_row * Dim + row) * row_step + column * column_step;
    const int columns_left = static_cast<int>(least<i64>(arguments_.n - column, LaneColumns::size));
#pragma unroll
    for (int j = 0; j < LaneColumns::count; j += columns) {
#pragma unroll
      for (int i = 0; i < LaneRows::count; i += rows) {
        if (row + LaneRows::offset(i) >= Dim || LaneColumns::offset(j) >= columns_left) continue;
        update<rows * columns>(first + LaneRows::offset(i) * row_step + LaneColumns::offset(j) * column_step,
                               [&](int at) { return sum_at(i + at / columns, j + at % columns); });
      }
    }
  }

 private:
  KILN_DEVICE Index from_zero(const void* indices, i64 at) const {
    return static_cast<const Index*>(indices)[at] - static_cast<Index>(arguments_.base);
  }

  template <int Count, class SumAt>
  KILN_DEVICE void update(T* elements, SumAt sum_at) const {
    using Run = Access<T, Count, Alignment>;
    typename Run::Values values{};
    if (!equals(beta_, 0)) values = Run::load(elements);
#pragma unroll
    for (int i = 0; i < Count; ++i) {
      const Compute<T> kept = multiply_add(beta_, as<Compute<T>>(values.elements[i]), Compute<T>{});
      values.elements[i] =
          as<T>(multiply_add(alpha_, conjugate_if(conjugates(), as<Compute<T>>(sum_at(i))), kept));
    }
    Run::store(elements, values);
  }

  const Arguments& arguments_;
  Compute<T> alpha_;
  Compute<T> beta_;
};

}  // namespace kiln::bsrmm_kernels
