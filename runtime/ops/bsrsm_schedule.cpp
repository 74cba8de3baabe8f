#include "runtime/ops/bsrsm_schedule.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>
#include <vector>

#include "runtime/support/error.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrsm {
namespace {

using bsrsm_kernels::Link;
using bsrsm_kernels::Step;

/// No wave has more lanes than this many bits count.
constexpr int most_padding_bits = 6;
/// A row with no more links than this takes a round or two, so their order hardly matters.
constexpr int most_unordered_links = 8;
/// So that a count fits in a byte.
constexpr int most_counted_links = 255;

/// All of an analysis's memory in one piece, which the allocator can then hand to the next analysis. Touching
/// fresh pages takes longer than the work does.
class Arena {
 public:
  explicit Arena(std::size_t bytes) : memory_(std::make_unique_for_overwrite<std::byte[]>(bytes)) {}

  template <class T>
  static std::size_t bytes_for(std::int64_t count) {
    return round_up(static_cast<std::size_t>(count) * sizeof(T), alignof(Link));
  }

  /// Uninitialized.
  template <class T>
  T* take(std::int64_t count) {
    return reinterpret_cast<T*>(memory_.get() + std::exchange(taken_, taken_ + bytes_for<T>(count)));
  }

  std::unique_ptr<std::byte[]> release() { return std::move(memory_); }

 private:
  std::unique_ptr<std::byte[]> memory_;
  std::size_t taken_ = 0;
};

/// What each block row of op(A) waits for. Until the rows have positions, a link names a row.
struct Dependencies {
  struct Row {
    int first_link;
    int diagonal;
  };

  Link* links;
  /// One more than the rows, for the end of the links.
  Row* rows;
  std::optional<std::int64_t> missing_diagonal{};

  std::span<Link> links_of(int row) const {
    return {links + rows[row].first_link, links + rows[row + 1].first_link};
  }
};

struct Placed {
  int level;
  int position;
  /// The position of the last step that it waits for, or -1.
  int parent;
};

template <class Index>
class PatternReader {
 public:
  explicit PatternReader(const untyped::Bsr& a)
      : offsets_(static_cast<const Index*>(a.row_offsets)),
        columns_(static_cast<const Index*>(a.column_indices)),
        rows_(static_cast<int>(a.block_rows)),
        blocks_(a.blocks),
        base_(a.base) {}

  /// Checks all of the pattern, and keeps one triangle.
  void read(kiln_fill_mode fill, Dependencies& found) const {
    check_offsets();
    if (!are_columns_sound()) report_first_fault();
    fill == kiln_fill_mode_lower ? keep_triangle<1>(found) : keep_triangle<-1>(found);
  }

 private:
  /// Walks each row from its outer end towards the diagonal, so that the nearest blocks come last.
  template <int Direction>
  void keep_triangle(Dependencies& found) const {
    const Index* const offsets = offsets_;
    const Index* const columns = columns_;
    const Index base = base_;
    Dependencies::Row* const rows = found.rows;
    Link* const links = found.links;
    int count = 0;
    for (int row = 0, end = rows_; row < end; ++row) {
      const auto outside = [&](int side) {
        return static_cast<int>(offsets[row + (side > 0 ? 1 : 0)] - base) - (side > 0 ? 0 : 1);
      };
      const int first_link = count;
      const int stop = outside(Direction);
      int block = outside(-Direction) + Direction;
      for (; block != stop && (row + base - columns[block]) * Direction > 0; block += Direction)
        links[count++] = {block, static_cast<int>(columns[block] - base)};
      const bool has_diagonal = block != stop && columns[block] == row + base;
      if (!has_diagonal && !found.missing_diagonal) found.missing_diagonal = row;
      rows[row] = {first_link, has_diagonal ? block : -1};
    }
    rows[rows_] = {count, -1};
  }

  void check_offsets() const {
    if (offsets_[0] != base_)
      fail(kiln_status_invalid_value, "the first row offset of A is {}, but must be the base, {}",
           offsets_[0], base_);
    const Index* end = offsets_ + rows_ + 1;
    if (const Index* fall = std::is_sorted_until(offsets_, end); fall != end)
      fail(kiln_status_invalid_value, "block row {} of A ends at offset {}, before it starts at {}",
           fall - offsets_ - 1 + base_, fall[0], fall[-1]);
    if (end[-1] - base_ != blocks_)
      fail(kiln_status_invalid_size, "A has {} blocks, but its row offsets count {}", blocks_,
           end[-1] - base_);
  }

  /// Columns may fail to rise only where a row starts. Counting over the whole array is much the fastest
  /// test.
  bool are_columns_sound() const {
    // The compiler vectorizes a loop whose length it knows.
    constexpr std::int64_t stretch = 64;
    const auto falls_in = [this](std::int64_t first, std::int64_t count) {
      int falls = 0;
      for (std::int64_t i = 0; i < count; ++i)
        falls += columns_[first + i] <= columns_[first + i - 1] ? 1 : 0;
      return falls;
    };
    std::int64_t falls = 0;
    std::int64_t block = 1;
    for (; block + stretch <= blocks_; block += stretch) falls += falls_in(block, stretch);
    falls += falls_in(block, blocks_ - block);

    Index previous = std::numeric_limits<Index>::min();
    for (int row = 0; row < rows_; ++row) {
      if (offsets_[row] == offsets_[row + 1]) continue;
      const Index first = columns_[offsets_[row] - base_];
      falls -= first <= previous ? 1 : 0;
      previous = columns_[offsets_[row + 1] - base_ - 1];
      if (first < base_ || previous >= rows_ + base_) return false;
    }
    return falls == 0;
  }

  [[noreturn, gnu::cold]] void report_first_fault() const {
    for (std::int64_t block = 0, row = 0;; ++block) {
      while (offsets_[row + 1] - base_ == block) ++row;
      const Index* column = columns_ + block;
      if (*column < base_ || *column >= rows_ + base_)
        fail(kiln_status_invalid_value, "block row {} of A has column {}, outside {} to {}", row + base_,
             *column, base_, rows_ - 1 + base_);
      if (block == offsets_[row] - base_ || column[0] > column[-1]) continue;
      if (column[0] == column[-1])
        fail(kiln_status_invalid_value, "block row {} of A has column {} twice", row + base_, *column);
      fail(kiln_status_requires_sorted_storage, "block row {} of A has column {} after column {}",
           row + base_, column[0], column[-1]);
    }
  }

  const Index* offsets_;
  const Index* columns_;
  int rows_;
  std::int64_t blocks_;
  Index base_;
};

/// Calls `visit` with each row after all rows that it may wait for.
void in_solving_order(int rows, bool backwards, auto visit) {
  for (int done = 0, row = backwards ? rows - 1 : 0; done < rows; ++done, row += backwards ? -1 : 1)
    visit(row);
}

/// `backwards` is the order of the given one.
void transpose(const Dependencies& given, int count, bool backwards, Dependencies& turned) {
  turned.missing_diagonal = given.missing_diagonal;
  Dependencies::Row* const rows = turned.rows;
  for (int row = 0; row <= count; ++row) rows[row] = {0, given.rows[row].diagonal};
  for (const Link link : std::span(given.links, given.links + given.rows[count].first_link))
    ++rows[link.position].first_link;
  for (int row = 0; row < count; ++row) rows[row + 1].first_link += rows[row].first_link;
  // Each row fills from its end, which is where its nearest dependencies belong.
  in_solving_order(count, backwards, [rows, filled = turned.links, &given](int row) {
    for (const Link link : given.links_of(row)) filled[--rows[link.position].first_link] = {link.block, row};
  });
}

class Scheduler {
 public:
  /// The links must be followed by room for the steps.
  Scheduler(const Dependencies& dependencies, Placed* placed, int rows, bool backwards)
      : dependencies_(dependencies), placed_(placed), rows_(rows), backwards_(backwards) {}

  Levels schedule() && {
    find_levels();
    const Levels levels = lay_out_levels();
    in_solving_order(rows_, backwards_, [this](int row) { place(row); });
    return levels;
  }

 private:
  struct Level {
    int rows = 0;
    int longest_row = 0;
    int next_position = 0;
  };

  void find_levels() {
    in_solving_order(rows_, backwards_, [this](int row) {
      const std::span links = dependencies_.links_of(row);
      int level = 0;
      for (const Link link : links) level = std::max(level, placed_[link.position].level + 1);
      placed_[row].level = level;
      if (level == std::ssize(levels_)) levels_.emplace_back();
      Level& own = levels_[static_cast<std::size_t>(level)];
      ++own.rows;
      own.longest_row = std::max(own.longest_row, static_cast<int>(links.size()));
    });
  }

  Levels lay_out_levels() {
    const std::int64_t count = std::ssize(levels_);
    const auto affordable = static_cast<unsigned>(rows_ / rows_per_padding / count + 1);
    const int bits = std::min(static_cast<int>(std::bit_width(affordable)) - 1, most_padding_bits);
    std::int64_t longest_rows = 0;
    int steps = 0;
    for (Level& level : levels_) {
      level.next_position = steps;
      const int padded = round_up(level.rows, 1 << bits);
      std::uninitialized_fill(steps_ + steps + level.rows, steps_ + steps + padded, Step{});
      steps += padded;
      longest_rows += level.longest_row;
    }
    return {count, links_, divide_up(longest_rows, count), bits, steps};
  }

  void place(int row) {
    const std::span links = dependencies_.links_of(row);
    Placed& own = placed_[row];
    const bool is_counted =
        std::ssize(links) > most_unordered_links && std::ssize(links) <= most_counted_links;
    if (is_counted) put_recent_last(links, own.level);
    int parent = -1;
    int herald = -1;
    for (Link& link : links) {
      const Placed& awaited = placed_[link.position];
      link.position = awaited.position;
      parent = std::max(parent, awaited.position);
      herald = std::max(herald, awaited.parent);
    }
    if (std::ssize(links) > most_counted_links) std::ranges::sort(links, {}, &Link::position);
    own.position = levels_[static_cast<std::size_t>(own.level)].next_position++;
    own.parent = parent;
    const Dependencies::Row& given = dependencies_.rows[row];
    steps_[own.position] = {row, given.diagonal, given.first_link, static_cast<int>(links.size()), herald};
  }

  /// A long row then has only its last round left when the level before it ends. A counting sort by the bit
  /// length of the distance is enough for that. Its eight counters are the bytes of one register.
  void put_recent_last(std::span<Link> links, int level) const {
    constexpr std::uint64_t each_byte = 0x0101010101010101;
    Link given[most_counted_links];
    int shifts[most_counted_links];
    std::uint64_t counts = 0;
    for (std::size_t i = 0; i < links.size(); ++i) {
      given[i] = links[i];
      const auto distance = static_cast<unsigned>(level - placed_[links[i].position].level);
      shifts[i] = 64 - 8 * static_cast<int>(std::bit_width(std::min(2 * distance - 1, 255U)));
      counts += std::uint64_t{1} << shifts[i];
    }
    std::uint64_t starts = counts * each_byte << 8;
    for (std::size_t i = 0; i < links.size(); ++i) {
      links[starts >> shifts[i] & 255] = given[i];
      starts += std::uint64_t{1} << shifts[i];
    }
  }

  Dependencies dependencies_;
  Placed* placed_;
  int rows_;
  bool backwards_;
  int links_ = dependencies_.rows[rows_].first_link;
  Step* steps_ = reinterpret_cast<Step*>(dependencies_.links + links_);
  std::vector<Level> levels_;
};

}  // namespace

std::span<const std::byte> Schedule::bytes() const {
  return {tables.get(), static_cast<std::size_t>(levels.links) * sizeof(Link) +
                            static_cast<std::size_t>(levels.steps) * sizeof(Step)};
}

Schedule schedule_for(const untyped::Triangle& a) {
  const auto rows = static_cast<int>(a.matrix.block_rows);
  if (rows == 0) return {};
  const bool is_transposed = a.operation != kiln_operation_none;
  const std::int64_t blocks = a.matrix.blocks;
  const std::int64_t most_steps = rows + rows / rows_per_padding;
  const std::size_t dependency_bytes =
      Arena::bytes_for<Link>(blocks) + Arena::bytes_for<Dependencies::Row>(rows + 1);
  Arena arena((is_transposed ? 2 : 1) * dependency_bytes + Arena::bytes_for<Step>(most_steps) +
              Arena::bytes_for<Placed>(rows));
  Link* const links = arena.take<Link>(blocks);
  arena.take<Step>(most_steps);
  Dependencies dependencies{links, arena.take<Dependencies::Row>(rows + 1)};
  const auto read = [&](Dependencies& found) {
    a.matrix.index_type == kiln_indextype_i64 ? PatternReader<std::int64_t>(a.matrix).read(a.fill, found)
                                              : PatternReader<std::int32_t>(a.matrix).read(a.fill, found);
  };
  if (is_transposed) {
    Dependencies given{arena.take<Link>(blocks), arena.take<Dependencies::Row>(rows + 1)};
    read(given);
    transpose(given, rows, !runs_backwards(a), dependencies);
  } else {
    read(dependencies);
  }
  const Levels levels = Scheduler(dependencies, arena.take<Placed>(rows), rows, runs_backwards(a)).schedule();
  return {levels, dependencies.missing_diagonal, arena.release()};
}

}  // namespace kiln::ops::bsrsm
