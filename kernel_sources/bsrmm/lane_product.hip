// A tile of C in ordinary arithmetic: each lane sums its own rows and columns over its share of k.
#pragma once

#include "bsrmm/operands.hip"
#include "common/lanes.hip"

namespace kiln::bsrmm_kernels {

/// One column of a lane's sums, with what LaneGroup needs to add it up as one value.
template <class T, int Count>
struct Column {
  T sums[Count];

  template <class Make>
  static KILN_DEVICE Column of(Make make) {
    Column column;
#pragma unroll
    for (int i = 0; i < Count; ++i) column.sums[i] = make(i);
    return column;
  }

  friend KILN_DEVICE Column operator+(const Column& a, const Column& b) {
    return of([&](int i) { return a.sums[i] + b.sums[i]; });
  }
  friend KILN_DEVICE Column select(bool condition, const Column& a, const Column& b) {
    return of([&](int i) { return kiln::select(condition, a.sums[i], b.sums[i]); });
  }
  friend KILN_DEVICE Column shuffle_xor(const Column& a, int mask) {
    return of([&](int i) { return kiln::shuffle_xor(a.sums[i], mask); });
  }
};

template <class Matrices, int RowCount, int ColumnCount, int RowLanes, int ColumnLanes, int KLanes>
class LaneProduct {
 public:
  using Sum = Compute<typename Matrices::Element>;
  using Rows = typename Matrices::template Rows<RowLanes, RowCount>;
  using Columns = typename Matrices::template Columns<ColumnLanes, ColumnCount>;

  enum : bool { uses_matrix_tile = false };
  enum : int { k_lanes = KLanes };
  enum : int { lanes = KLanes * RowLanes * ColumnLanes };
  enum : int { sum_count = RowCount * ColumnCount };
  static_assert(lanes <= wave_size, "the lanes of a product exchange sums by shuffles");

  static KILN_DEVICE int k_lane() { return LaneGroup<KLanes>::lane(); }
  static KILN_DEVICE int first_row() {
    return Rows::first(static_cast<int>(threadIdx.x / KLanes % RowLanes));
  }
  static KILN_DEVICE int first_column() {
    return Columns::first(LaneGroup<lanes>::lane() / (KLanes * RowLanes));
  }

  KILN_DEVICE Sum& sum(int i) { return columns_[i / RowCount].sums[i % RowCount]; }

  template <class OfA, class OfB>
  KILN_DEVICE void add(const OfA& a, const OfB& b, bool conjugate_a) {
#pragma unroll
    for (int k = 0; k < OfA::depth; ++k) {
#pragma unroll
      for (int i = 0; i < sum_count; ++i)
        sum(i) = multiply_add(conjugate_if(conjugate_a, as<Sum>(a(i % RowCount, k))),
                              as<Sum>(b(i / RowCount, k)), sum(i));
    }
  }

  /// The tile starts at `row` of the block and at `column`. The whole wave must call it.
  KILN_DEVICE void store(const Matrices& matrices, i64 block_row, int row, i64 column, bool is_wanted) const {
    row += first_row();
    column += first_column();
    if constexpr (KLanes == 1) {
      if (is_wanted)
        matrices.template store<Rows, Columns>(block_row, row, column,
                                               [&](int i, int j) { return columns_[j].sums[i]; });
    } else {
      LaneGroup<KLanes>::sum_each(columns_, [&](int j, const Column<Sum, RowCount>& total) {
        if (is_wanted)
          matrices.template store<Rows, Spread<1, 1, 1>>(block_row, row, column + Columns::offset(j),
                                                         [&](int i, int /*j*/) { return total.sums[i]; });
      });
    }
  }

 private:
  Column<Sum, RowCount> columns_[ColumnCount]{};
};

}  // namespace kiln::bsrmm_kernels
