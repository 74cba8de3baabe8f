// Where the entries of a pattern are. A format's object stands for a run of consecutive entries, and is made
// by a whole wave. `position` gives an entry's row and column, and `place` the element of C's values.
#pragma once

#include "common/lanes.hip"
#include "sddmm/arguments.hpp"

namespace kiln::sddmm_kernels {

template <class T>
KILN_DEVICE const T* of_batch(const BatchedArray& array, i64 batch) {
  return reinterpret_cast<const T*>(static_cast<const char*>(array.first) + batch * array.batch_stride);
}

/// `Index` is unsigned, so that one comparison finds an index that is too small or too large.
template <class Index>
struct alignas(2 * sizeof(Index)) Position {
  static constexpr Index none = ~Index{0};

  Index row;
  Index column;

  /// Whether either is negative.
  KILN_DEVICE bool has_negative() const { return (row | column) > none / 2; }

  KILN_DEVICE Position from_zero(const Pattern& pattern) const {
    return {row - static_cast<Index>(pattern.base), column - static_cast<Index>(pattern.base)};
  }

  /// Of a position counted from zero.
  KILN_DEVICE bool is_inside(const Pattern& pattern) const {
    return row < static_cast<Index>(pattern.rows) && column < static_cast<Index>(pattern.columns);
  }
};

/// `Step` parts one entry's index from the next.
template <class IndexType, int Step>
class Coo {
 public:
  using Index = IndexType;
  enum : bool { has_offsets = false };

  KILN_DEVICE Coo(const Pattern& pattern, i64 batch, i64 first, int /*count*/)
      : rows_(of_batch<Index>(pattern.row_indices, batch) + first * Step),
        columns_(of_batch<Index>(pattern.column_indices, batch) + first * Step),
        first_(first) {}

  KILN_DEVICE Position<Index> position(int at) const { return {rows_[at * Step], columns_[at * Step]}; }
  KILN_DEVICE i64 place(int at) const { return first_ + at; }

 private:
  const Index* rows_;
  const Index* columns_;
  i64 first_;
};

/// Whatever the offsets hold, the search stays among them. Entries before the first or past the last get the
/// row `rows`.
template <class IndexType, class OffsetType>
class Csr {
 public:
  using Index = IndexType;
  using Offset = OffsetType;
  enum : bool { has_offsets = true };

  KILN_DEVICE Csr(const Pattern& pattern, i64 batch, i64 first, int count)
      : offsets_(of_batch<Offset>(pattern.row_indices, batch)),
        columns_(of_batch<Index>(pattern.column_indices, batch) + first),
        first_(first),
        base_(pattern.base),
        start_(offsets_[0]),
        rows_(static_cast<Index>(pattern.rows)),
        span_(rows_ + 1) {
    // Each round looks at a wave's worth of offsets at once, since the wait for memory is all that it costs.
    const Index lane = LaneGroup<wave_size>::lane();
#pragma unroll 1
    while (span_ > wave_size) {
      const Index step = span_ / wave_size + 1;
      const Index ahead = (lane + 1) * step;
      const Offset offset = ahead < span_ ? offsets_[low_ + ahead] : ~Offset{0};
      const Index skipped = step * count_lanes(offset <= offset_of(0));
      const Index end = least<Index>(step * (count_lanes(offset <= offset_of(count - 1)) + 1), span_);
      const bool has_shrunk = end - skipped <= span_ / 4;
      low_ += skipped;
      span_ = end - skipped;
      if (!has_shrunk) break;
    }
  }

  KILN_DEVICE Position<Index> position(int at) const {
    const Index column = columns_[at];
    Index row = low_;
#pragma unroll 1
    for (Index span = span_; span > 1; span -= span / 2)
      if (offsets_[row + span / 2] <= offset_of(at)) row += span / 2;
    return {(offset_of(at) < start_ ? rows_ : row) + base_, column};
  }

  KILN_DEVICE i64 place(int at) const { return first_ + at; }

 private:
  KILN_DEVICE Offset offset_of(int at) const { return static_cast<Offset>(first_) + base_ + at; }

  const Offset* offsets_;
  const Index* columns_;
  i64 first_;
  Index base_;
  Offset start_;
  Index rows_;
  /// The rows that may hold the entries.
  Index low_ = 0;
  Index span_;
};

/// It is stored a column of entries at a time. `ByRows` counts the entries a row at a time instead, so that
/// neighbours share their row of A.
template <class IndexType, bool ByRows>
class Ell {
 public:
  using Index = IndexType;
  enum : bool { has_offsets = false };

  KILN_DEVICE Ell(const Pattern& pattern, i64 batch, i64 first, int /*count*/)
      : columns_(of_batch<Index>(pattern.column_indices, batch)),
        rows_(pattern.rows),
        base_(pattern.base),
        line_length_(static_cast<Index>(ByRows ? pattern.width : pattern.rows)),
        first_line_(static_cast<Index>(static_cast<u64>(first) / line_length_)),
        first_in_line_(static_cast<Index>(first - static_cast<i64>(first_line_) * line_length_)) {}

  KILN_DEVICE Position<Index> position(int at) const {
    return {(ByRows ? line(at) : in_line(at)) + base_, columns_[place(at)]};
  }

  KILN_DEVICE i64 place(int at) const {
    return ByRows ? in_line(at) * rows_ + line(at) : line(at) * rows_ + in_line(at);
  }

 private:
  KILN_DEVICE Index line(int at) const { return first_line_ + (first_in_line_ + at) / line_length_; }
  KILN_DEVICE Index in_line(int at) const { return (first_in_line_ + at) % line_length_; }

  const Index* columns_;
  i64 rows_;
  Index base_;
  Index line_length_;
  Index first_line_;
  Index first_in_line_;
};

}  // namespace kiln::sddmm_kernels
