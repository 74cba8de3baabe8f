#include "runtime/ops/bsrsm_schedule.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>
#include <vector>

#include "runtime/ops/bsrsm_pattern.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrsm {
namespace {

using bsrsm_kernels::Level;
using bsrsm_kernels::Placed;

/// No wave has more lanes than this many bits count.
constexpr int most_padding_bits = 6;

class Scheduler {
 public:
  explicit Scheduler(const untyped::Triangle& a) : a_(a) {
    // Pages that are never touched cost nothing.
    const std::size_t for_transpose =
        a.operation == kiln_operation_none
            ? 0
            : static_cast<std::size_t>(rows_ + 2 * a.matrix.blocks + 2) * sizeof(int);
    schedule_.memory = std::make_unique_for_overwrite<std::byte[]>(
        static_cast<std::size_t>(rows_) * (sizeof(Placed) + sizeof(Level)) + for_transpose);
    placed_ = take<Placed>(rows_);
  }

  template <class Index>
  Schedule schedule(const HostPattern<Index>& pattern) && {
    pattern.check();
    a_.operation == kiln_operation_none ? find_levels(pattern) : find_levels(transposed(pattern));
    lay_out_levels();
    arguments_.placed = placed_;
    arguments_.rows = rows_;
    arguments_.is_upper = runs_backwards(a_);
    return std::move(schedule_);
  }

 private:
  struct Tally {
    int rows = 0;
    int longest_row = 0;
  };

  /// Uninitialized.
  template <class T>
  T* take(std::int64_t count) {
    const std::size_t first =
        std::exchange(schedule_.bytes, schedule_.bytes + static_cast<std::size_t>(count) * sizeof(T));
    return reinterpret_cast<T*>(schedule_.memory.get() + first);
  }

  /// Of the triangle alone.
  template <class Index>
  HostPattern<int> transposed(const HostPattern<Index>& given) {
    const auto for_triangle = [given, is_lower = a_.fill == kiln_fill_mode_lower](auto visit) {
      for (int row = 0; row < given.rows; ++row) {
        const int first = given.start_of(row);
        const int end = given.start_of(row + 1);
        if (is_lower) {
          for (int at = first; at < end && given.column_at(at) <= row; ++at)
            visit(row, at, given.column_at(at));
        } else {
          for (int at = end - 1; at >= first && given.column_at(at) >= row; --at)
            visit(row, at, given.column_at(at));
        }
      }
    };
    // Counted two places on, so that filling moves each start into its place.
    int* const offsets = take<int>(rows_ + 2);
    std::fill_n(offsets, rows_ + 2, 0);
    for_triangle([=](int /*row*/, int /*at*/, int column) { ++offsets[column + 2]; });
    std::inclusive_scan(offsets, offsets + rows_ + 2, offsets);
    const int count = offsets[rows_ + 1];
    int* const columns = take<int>(count);
    int* const blocks = take<int>(count);
    for_triangle([=](int row, int at, int column) {
      const int place = offsets[column + 1]++;
      columns[place] = row;
      blocks[place] = at;
    });
    arguments_.offsets = offsets;
    arguments_.columns = columns;
    arguments_.blocks = blocks;
    return {offsets, columns, rows_, count, 0};
  }

  template <class Index>
  void find_levels(const HostPattern<Index>& pattern) {
    arguments_.base = static_cast<int>(pattern.base);
    arguments_.has_wide_indices = sizeof(Index) == sizeof(std::int64_t);
    runs_backwards(a_) ? find_levels<-1>(pattern) : find_levels<1>(pattern);
  }

  /// Walks the rows in the order of solving, and each from its outer end to the diagonal.
  template <int Direction, class Index>
  void find_levels(const HostPattern<Index> pattern) {
    constexpr bool is_forward = Direction > 0;
    Placed* const placed = placed_;
    int links = 0;
    int lowest_missing = pattern.rows;
    for (int left = pattern.rows, row = is_forward ? 0 : left - 1; left > 0; --left, row += Direction) {
      const int outer = is_forward ? pattern.start_of(row) : pattern.start_of(row + 1) - 1;
      const int stop = is_forward ? pattern.start_of(row + 1) : pattern.start_of(row) - 1;
      // A level above a row's number, so that one maximum finds both.
      std::int64_t latest = 0;
      int at = outer;
      for (; at != stop && (row - pattern.column_at(at)) * Direction > 0; at += Direction)
        latest = std::max(
            latest, (std::int64_t{placed[pattern.column_at(at)].level} + 1) << 32 | pattern.column_at(at));
      if (at == stop || pattern.column_at(at) != row) lowest_missing = std::min(lowest_missing, row);

      const auto level = static_cast<int>(latest >> 32);
      // Stored first and alone, since the next row may be waiting to load it.
      placed[row].level = level;
      const int length = (at - outer) * Direction;
      if (level == std::ssize(tallies_)) tallies_.emplace_back();
      Tally& tally = tallies_[static_cast<std::size_t>(level)];
      tally.longest_row = std::max(tally.longest_row, length);
      placed[row].rank = tally.rows++;
      placed[row].first_link = links;
      placed[row].parent = level == 0 ? -1 : static_cast<int>(latest);
      links += length;
    }
    schedule_.levels.links = links;
    if (lowest_missing < pattern.rows) schedule_.missing_diagonal = lowest_missing;
  }

  void lay_out_levels() {
    const std::int64_t count = std::ssize(tallies_);
    const auto affordable = static_cast<unsigned>(rows_ / rows_per_padding / count + 1);
    const int bits = std::min(std::bit_width(affordable) - 1, most_padding_bits);
    auto* level = take<Level>(count);
    arguments_.levels = level;
    arguments_.level_count = static_cast<int>(count);
    arguments_.padding_bits = bits;
    std::int64_t longest_rows = 0;
    int steps = 0;
    for (const Tally& tally : tallies_) {
      *level++ = {steps, steps + tally.rows};
      steps += round_up(tally.rows, 1 << bits);
      longest_rows += tally.longest_row;
    }
    schedule_.levels = {count, schedule_.levels.links, divide_up(longest_rows, count), bits, steps};
  }

  const untyped::Triangle& a_;
  const int rows_ = static_cast<int>(a_.matrix.block_rows);
  Schedule schedule_{};
  bsrsm_kernels::TableArguments& arguments_ = schedule_.arguments;
  Placed* placed_;
  std::vector<Tally> tallies_;
};

}  // namespace

Schedule schedule_for(const untyped::Triangle& a) {
  if (a.matrix.block_rows == 0) return {};
  return a.matrix.index_type == kiln_indextype_i64
             ? Scheduler(a).schedule(HostPattern<std::int64_t>::of(a.matrix))
             : Scheduler(a).schedule(HostPattern<std::int32_t>::of(a.matrix));
}

}  // namespace kiln::ops::bsrsm
