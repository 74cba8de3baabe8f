// Where the elements of A, B and C lie, and how sums become C.
#pragma once

#include "bsrmm/arguments.hpp"
#include "bsrmm/fragment.hip"

namespace kiln::bsrmm_kernels {

/// Walks along a block row, whose blocks are each cut into `Pieces` of k, in rounds of `Round` pieces. Where
/// one divides the other, a lane's place in a block hardly changes, and the compiler is told so.
template <class Index, unsigned Pieces, unsigned Round>
struct Cursor {
  enum : bool { is_within_block = Pieces % Round == 0 };
  enum : bool { takes_whole_blocks = Round % Pieces == 0 };

  Index block;
  unsigned piece = 0;

  KILN_DEVICE void advance(unsigned rounds) {
    if (takes_whole_blocks) {
      block += rounds * (Round / Pieces);
    } else {
      block += (piece + rounds * Round) / Pieces;
      piece = (piece + rounds * Round) % Pieces;
    }
  }

  // The round's `i`th piece lies in `block_of(i)`, at `fixed_part(i) + moving_part(i)`.

  KILN_DEVICE Index block_of(unsigned i) const {
    return is_within_block ? block : block + (piece + i) / Pieces;
  }
  static KILN_DEVICE unsigned fixed_part(unsigned i) {
    if (is_within_block) return i;
    return takes_whole_blocks ? i % Pieces : 0;
  }
  KILN_DEVICE unsigned moving_part(unsigned i) const {
    return is_within_block || takes_whole_blocks ? piece : (piece + i) % Pieces;
  }
  /// Given that the round's first piece exists.
  KILN_DEVICE bool has(unsigned i, Index end_block) const {
    return is_within_block || block_of(i) < end_block;
  }
};

/// With `RowsFirst`, the grid finishes some columns of C before it starts the next, which keeps a scattered
/// pattern's B in the cache. Otherwise it finishes some rows, and reads A once.
template <bool RowsFirst>
struct GridOrder {
  static KILN_DEVICE i64 row_group(const Arguments& arguments) {
    return arguments.first_row_group + (RowsFirst ? blockIdx.x : blockIdx.y);
  }
  static KILN_DEVICE i64 column_group(const Arguments& arguments) {
    return arguments.first_column_group + (RowsFirst ? blockIdx.y : blockIdx.x);
  }
};

/// `Alignment` divides every array's address and stride, and the length of a row-major row. A packed B has
/// more.
template <class T, class IndexType, int Dim, bool AByRows, bool BByRows, bool CByRows, int Alignment,
          int BAlignment>
class Operands {
 public:
  using Element = T;
  using Index = IndexType;

  enum : int { dim = Dim };
  enum : int { alignment = Alignment };
  enum : int { b_alignment = BAlignment };
  enum : bool { a_along_k = AByRows };
  enum : bool { b_along_k = !BByRows };

  // Lanes take single lines in turn where runs would not make their loads wider.
  template <int Lanes, int Count>
  using Rows = Spread<Lanes, Count, !AByRows || Lanes == 1 ? widest<T, Alignment, Count, Dim> : 1>;
  template <int Lanes, int Count>
  using Columns = Spread<Lanes, Count, BByRows || (CByRows && Lanes == 1) ? widest<T, BAlignment, Count> : 1>;
  template <class Lines, int Depth>
  using OfA = Fragment<T, Lines, Depth, a_along_k>;
  template <class Lines, int Depth>
  using OfB = Fragment<T, Lines, Depth, b_along_k>;

  KILN_DEVICE explicit Operands(const Arguments& arguments)
      : arguments_(arguments), has_product_(!equals(alpha(), 0)) {}

  KILN_DEVICE bool changes_nothing() const { return !has_product_ && equals(beta(), 1); }
  /// A * conj(B) is conj(conj(A) * B), and a lane holds less of A.
  KILN_DEVICE bool conjugates() const { return arguments_.conjugate_b; }

  /// With alpha 0 every row is empty, so that A and B are not read. So is a row past the last.
  KILN_DEVICE Index first_block(i64 block_row) const {
    if (!has_product_) return 0;
    return from_zero(
        static_cast<const Index*>(arguments_.row_offsets)[least(block_row, arguments_.block_rows)]);
  }
  /// As stored, so that nothing waits for it before it is used.
  KILN_DEVICE Index block_column(Index block) const {
    return static_cast<const Index*>(arguments_.column_indices)[block];
  }

  // An address is a line's start, which a lane works out once, plus an offset along k.

  /// For an access to `Run` rows. Those past the block's end read as its last, and their sums are dropped.
  template <int Run, int TileRows>
  KILN_DEVICE const T* a_line(int row, unsigned k = 0) const {
    if (Dim % TileRows != 0) row = least(row, Dim - Run);
    return pinned(static_cast<const T*>(arguments_.a) + (row * (AByRows ? Dim : 1) + a_offset(0, k)));
  }
  static KILN_DEVICE i64 a_offset(Index block, unsigned k) {
    return static_cast<i64>(block) * (Dim * Dim) + k * (AByRows ? 1 : Dim);
  }

  /// Likewise for `Run` columns.
  template <int Run>
  KILN_DEVICE const T* b_line(i64 column, unsigned k = 0) const {
    return pinned(static_cast<const T*>(arguments_.b) +
                  least(column, arguments_.b_columns - Run) * (BByRows ? 1 : arguments_.b_stride) +
                  k * b_step());
  }
  KILN_DEVICE i64 b_offset(Index block_column, unsigned k) const {
    return (static_cast<i64>(from_zero(block_column)) * Dim + k) * b_step();
  }
  KILN_DEVICE i64 b_step() const { return BByRows ? arguments_.b_stride : 1; }

  /// Stores `sum_at(i, j)` for a lane's rows and columns, which start at `row` of the block and at `column`.
  template <class LaneRows, class LaneColumns, class SumAt>
  KILN_DEVICE void store(i64 block_row, int row, i64 column, SumAt sum_at) const {
    constexpr int rows = CByRows ? 1 : LaneRows::run;
    constexpr int columns = CByRows ? LaneColumns::run : 1;
    const i64 row_step = CByRows ? arguments_.c_stride : 1;
    const i64 column_step = CByRows ? 1 : arguments_.c_stride;
    T* first = static_cast<T*>(arguments_.c) + (block_row * Dim + row) * row_step + column * column_step;
    const Compute<T> of_product = alpha();
    const Compute<T> of_old = beta();
    const int columns_left = static_cast<int>(least<i64>(arguments_.n - column, LaneColumns::size));
#pragma unroll
    for (int j = 0; j < LaneColumns::count; j += columns) {
#pragma unroll
      for (int i = 0; i < LaneRows::count; i += rows) {
        if (row + LaneRows::offset(i) >= Dim || LaneColumns::offset(j) >= columns_left) continue;
        update<rows * columns>(first + LaneRows::offset(i) * row_step + LaneColumns::offset(j) * column_step,
                               of_product, of_old,
                               [&](int at) { return sum_at(i + at / columns, j + at % columns); });
      }
    }
  }

 private:
  // Read again for the store, so that they take no registers until then.
  KILN_DEVICE Compute<T> alpha() const { return read_scalar<Compute<T>>(arguments_.alpha); }
  KILN_DEVICE Compute<T> beta() const { return read_scalar<Compute<T>>(arguments_.beta); }

  KILN_DEVICE Index from_zero(Index index) const { return index - static_cast<Index>(arguments_.base); }

  template <int Count, class SumAt>
  KILN_DEVICE void update(T* elements, Compute<T> alpha, Compute<T> beta, SumAt sum_at) const {
    using Run = Access<T, Count, Alignment>;
    Compute<T> kept[Count]{};
    if (!equals(beta, 0)) {
      const typename Run::Values old = Run::load(elements);
#pragma unroll
      for (int i = 0; i < Count; ++i) kept[i] = multiply_add(beta, as<Compute<T>>(old.elements[i]), kept[i]);
    }
    typename Run::Values values;
#pragma unroll
    for (int i = 0; i < Count; ++i)
      values.elements[i] =
          as<T>(multiply_add(alpha, conjugate_if(conjugates(), as<Compute<T>>(sum_at(i))), kept[i]));
    Run::store(elements, values);
  }

  const Arguments& arguments_;
  bool has_product_;
};

}  // namespace kiln::bsrmm_kernels
