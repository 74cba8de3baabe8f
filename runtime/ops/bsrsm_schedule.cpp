#include "runtime/ops/bsrsm_schedule.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <numeric>
#include <vector>

#include "runtime/support/error.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrsm {
namespace {

using bsrsm_kernels::Link;
using bsrsm_kernels::Step;

/// No wave has more lanes than this many bits count.
constexpr int most_padding_bits = 6;
/// A row with no more links than this is loaded in one round, so their order does not matter.
constexpr int most_unordered_links = 4;

template <class T>
std::unique_ptr<T[]> uninitialized(std::int64_t count) {
  return std::make_unique_for_overwrite<T[]>(static_cast<std::size_t>(count));
}

/// What each block row of op(A) waits for. Until the rows have positions, a link names a row.
struct Dependencies {
  struct Row {
    int first_link;
    int diagonal;
  };

  /// One more than the rows, for the end of the links.
  std::unique_ptr<Row[]> rows;
  /// Starts with the links, and has room for the steps.
  std::unique_ptr<std::byte[]> tables;
  std::optional<std::int64_t> missing_diagonal{};

  Dependencies(std::int64_t block_rows, std::int64_t most_links)
      : rows(uninitialized<Row>(block_rows + 1)),
        tables(uninitialized<std::byte>(most_links * std::int64_t{sizeof(Link)} +
                                        (block_rows + block_rows / rows_per_padding) *
                                            std::int64_t{sizeof(Step)})) {}

  Link* links() const { return reinterpret_cast<Link*>(tables.get()); }
  std::span<Link> links_of(int row) const {
    const Row* own = rows.get() + row;
    return {links() + own[0].first_link, links() + own[1].first_link};
  }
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
  Dependencies read(kiln_fill_mode fill) const {
    check_offsets();
    Dependencies found(rows_, blocks_);
    Dependencies::Row* rows = found.rows.get();
    Link* link = found.links();
    for (int row = 0; row < rows_; ++row) {
      const auto first = static_cast<int>(offsets_[row] - base_);
      const auto end = static_cast<int>(offsets_[row + 1] - base_);
      const int middle = first + checked_blocks_before_diagonal(row, first, end);
      const bool has_diagonal = middle < end && columns_[middle] == row + base_;
      if (!has_diagonal && !found.missing_diagonal) found.missing_diagonal = row;
      rows[row] = {static_cast<int>(link - found.links()), has_diagonal ? middle : -1};
      if (fill == kiln_fill_mode_lower) {
        for (int block = first; block < middle; ++block) *link++ = link_to(block);
      } else {
        for (int block = end - 1; block >= middle + (has_diagonal ? 1 : 0); --block) *link++ = link_to(block);
      }
    }
    rows[rows_] = {static_cast<int>(link - found.links()), -1};
    return found;
  }

 private:
  Link link_to(int block) const { return {block, static_cast<int>(columns_[block] - base_)}; }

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

  int checked_blocks_before_diagonal(int row, int first, int end) const {
    Index previous = base_ - 1;
    int before = 0;
    for (int block = first; block < end; ++block) {
      const Index column = columns_[block];
      if (column <= previous) report_fault(row, first);
      before += column < row + base_ ? 1 : 0;
      previous = column;
    }
    if (previous >= rows_ + base_) report_fault(row, first);
    return before;
  }

  /// The row's first fault.
  [[noreturn, gnu::cold]] void report_fault(int row, int first) const {
    for (const Index* column = columns_ + first;; ++column) {
      if (*column < base_ || *column >= rows_ + base_)
        fail(kiln_status_invalid_value, "block row {} of A has column {}, outside {} to {}", row + base_,
             *column, base_, rows_ - 1 + base_);
      if (column == columns_ + first || column[0] > column[-1]) continue;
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
Dependencies transposed(const Dependencies& given, int count, bool backwards) {
  const std::span links(given.links(), given.links() + given.rows.get()[count].first_link);
  Dependencies turned(count, std::ssize(links));
  turned.missing_diagonal = given.missing_diagonal;
  Dependencies::Row* rows = turned.rows.get();
  for (int row = 0; row <= count; ++row) rows[row] = {0, given.rows.get()[row].diagonal};
  for (const Link link : links) ++rows[link.position].first_link;
  for (int row = 0; row < count; ++row) rows[row + 1].first_link += rows[row].first_link;
  // Each row fills from its end, which is where its nearest dependencies belong.
  Link* filled = turned.links();
  in_solving_order(count, backwards, [&](int row) {
    for (const Link link : given.links_of(row)) filled[--rows[link.position].first_link] = {link.block, row};
  });
  return turned;
}

class Scheduler {
 public:
  Scheduler(Dependencies dependencies, int rows, bool backwards)
      : dependencies_(std::move(dependencies)), rows_(rows), backwards_(backwards) {}

  Schedule schedule() && {
    find_levels();
    const Levels levels = lay_out_levels();
    in_solving_order(rows_, backwards_, [this](int row) { place(row); });
    return {levels, dependencies_.missing_diagonal, std::move(dependencies_.tables)};
  }

 private:
  struct Placed {
    int level;
    int position;
    /// The position of the last step that it waits for, or -1.
    int parent;
  };

  struct Level {
    int rows = 0;
    int longest_row = 0;
    int next_position = 0;
  };

  Placed& placed(int row) const { return placed_.get()[row]; }

  void find_levels() {
    in_solving_order(rows_, backwards_, [this](int row) {
      const std::span links = dependencies_.links_of(row);
      int level = 0;
      for (const Link link : links) level = std::max(level, placed(link.position).level + 1);
      placed(row).level = level;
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
    Placed& own = placed(row);
    if (std::ssize(links) > most_unordered_links) put_recent_last(links, own.level);
    int parent = -1;
    int herald = -1;
    for (Link& link : links) {
      const Placed& awaited = placed(link.position);
      link.position = awaited.position;
      parent = std::max(parent, awaited.position);
      herald = std::max(herald, awaited.parent);
    }
    own.position = levels_[static_cast<std::size_t>(own.level)].next_position++;
    own.parent = parent;
    const Dependencies::Row& given = dependencies_.rows.get()[row];
    steps_[own.position] = {row, given.diagonal, given.first_link, static_cast<int>(links.size()), herald};
  }

  /// A long row then has only its last round left when the level before it ends. Sorting by the bit length of
  /// the distance is enough for that, and takes linear time.
  void put_recent_last(std::span<Link> links, int level) {
    constexpr unsigned farthest = 127;
    std::array<std::size_t, std::bit_width(farthest) + 1> ends{};
    if (aged_.size() < links.size()) aged_.resize(links.size());
    for (std::size_t i = 0; i < links.size(); ++i) {
      const auto distance = static_cast<unsigned>(level - placed(links[i].position).level);
      const auto age =
          static_cast<std::size_t>(std::bit_width(std::min(2 * distance - 1, 2 * farthest + 1))) - 1;
      aged_[i] = {links[i], age};
      ++ends[age];
    }
    std::exclusive_scan(ends.rbegin(), ends.rend(), ends.rbegin(), std::size_t{0});
    for (const auto& [link, age] : std::span(aged_).first(links.size())) links[ends[age]++] = link;
  }

  Dependencies dependencies_;
  int rows_;
  bool backwards_;
  int links_ = dependencies_.rows.get()[rows_].first_link;
  Step* steps_ = reinterpret_cast<Step*>(dependencies_.links() + links_);
  std::unique_ptr<Placed[]> placed_ = uninitialized<Placed>(rows_);
  std::vector<Level> levels_;
  std::vector<std::pair<Link, std::size_t>> aged_;
};

}  // namespace

std::span<const std::byte> Schedule::bytes() const {
  return {tables.get(), static_cast<std::size_t>(levels.links) * sizeof(Link) +
                            static_cast<std::size_t>(levels.steps) * sizeof(Step)};
}

Schedule schedule_for(const untyped::Triangle& a) {
  const auto rows = static_cast<int>(a.matrix.block_rows);
  if (rows == 0) return {};
  Dependencies dependencies = a.matrix.index_type == kiln_indextype_i64
                                  ? PatternReader<std::int64_t>(a.matrix).read(a.fill)
                                  : PatternReader<std::int32_t>(a.matrix).read(a.fill);
  if (a.operation != kiln_operation_none) dependencies = transposed(dependencies, rows, !runs_backwards(a));
  return Scheduler(std::move(dependencies), rows, runs_backwards(a)).schedule();
}

}  // namespace kiln::ops::bsrsm
