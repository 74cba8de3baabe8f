// A team of lanes solves one strip of a block row: it loads all that it can, waits, sums and publishes.
//
// Every branch around a wait is a vote of the whole wave. On NVIDIA, lanes that leave a polling loop apart
// stay apart, and each shuffle after it takes several times as long.
#pragma once

#include "bsrsm/board.hip"
#include "bsrsm/tiles.hip"
#include "common/lanes.hip"

namespace kiln::bsrsm_kernels {

/// `Split` lanes take different tiles, `Unroll` each in a round. `ColumnLanes` such groups take `Columns`
/// columns each. A lane waits only for earlier tasks, never for a lane of its own wave.
template <class Blocks, Exchange Way, int Split, int ColumnLanes, int Columns, int Unroll, int Lead,
          int BackOff>
class Strip {
 public:
  using T = typename Blocks::Element;
  using Solved = Board<T, Blocks::side * Columns, ColumnLanes, Way>;
  static constexpr Exchange exchange = Way;

  /// Every lane of the wave calls it. Shared memory holds the tasks from `first_shared` on.
  static KILN_DEVICE void solve(const Arguments& arguments, u32 task, u32 column_group, u32 first_shared) {
    Strip(arguments, task, column_group, first_shared).run();
  }

 private:
  enum : int { side = Blocks::side };
  enum : u32 { strips = Blocks::strips };
  enum : int { team_lanes = Split * ColumnLanes };
  enum : u32 { round_tiles = Split * Unroll };
  /// The split lanes share the rows of B and X, so that a column's rows are accessed together.
  enum : int { own_rows = (side + Split - 1) / Split };
  using Word = typename Solved::Word;
  using Reading = typename Solved::Reading;

  /// What a lane needs to know before it can load a tile and wait for what that multiplies.
  struct Term {
    /// Negative if the lane has none.
    int block;
    int position;
    int strip;
  };

  KILN_DEVICE Strip(const Arguments& arguments, u32 task, u32 column_group, u32 first_shared)
      : arguments_(arguments),
        strip_(static_cast<int>(task % strips)),
        position_(static_cast<int>((task / strips << arguments.row_bits) + team())),
        first_column_(i64{column_group} * (ColumnLanes * Columns) + column_lane()),
        board_(static_cast<Word*>(arguments.board) +
                   u64{column_group} * (arguments.tasks << arguments.row_bits) * Solved::slot_words,
               first_shared << arguments.row_bits, column_lane()) {
    if (has_step()) step_ = arguments.steps[position_];
  }

  static KILN_DEVICE u32 team() { return threadIdx.x % wave_size / team_lanes; }
  static KILN_DEVICE int column_lane() { return static_cast<int>(threadIdx.x / Split % ColumnLanes); }
  static KILN_DEVICE int split_lane() { return LaneGroup<Split>::lane(); }
  KILN_DEVICE bool has_step() const { return team() >> arguments_.row_bits == 0; }

  KILN_DEVICE u32 slot_of(u32 position, u32 strip) const {
    if constexpr (strips == 1) return position;
    const u32 within = position & ((1U << arguments_.row_bits) - 1);
    return (position - within) * strips + (strip << arguments_.row_bits) + within;
  }

  /// The tiles of all links, then those of the diagonal block that lie left of the triangle.
  KILN_DEVICE u32 tiles() const { return step_.links * strips + (step_.diagonal < 0 ? 0 : strip_); }

  KILN_DEVICE void run() {
    // Rounds are counted back from the last, which has all the latest tiles, in every team at once.
    u32 rounds = (tiles() + round_tiles - 1) / round_tiles;
#pragma unroll
    for (int mask = team_lanes; mask < wave_size; mask *= 2)
      rounds = greatest(rounds, shuffle_xor(rounds, mask));
    T right_sides[own_rows][Columns];
    load_right_sides(right_sides);
    Term terms[Unroll];
    find_terms(rounds, terms);
    const Triangle<Blocks> triangle(arguments_.a, step_.diagonal, strip_, arguments_.unit_diagonal);
    start_sums(right_sides);
    const auto destination = board_.destination(slot_of(position_, strip_));
    if (any_lane(rounds > 1)) prefetch_tiles();
    for (; any_lane(rounds > 0); --rounds) subtract_round(rounds, terms);

    LaneGroup<Split>::sum_all(sums_);
    triangle.template solve<Columns>(sums_);
    if (split_lane() == 0 && has_step()) Solved::publish(destination, sums_);
    store_solution();
    if (triangle.has_zero_pivot() && step_.row >= 0 && first_column_ == 0 && split_lane() == 0)
      atomicMin(arguments_.pivot, static_cast<u32>(step_.row + arguments_.base));
  }

  /// Later rounds then find them in the cache.
  KILN_DEVICE void prefetch_tiles() const {
    const int blocks = step_.links + (strips > 1 && step_.diagonal >= 0 ? 1 : 0);
#pragma unroll 2
    for (int i = static_cast<int>(threadIdx.x % team_lanes); i < blocks; i += team_lanes)
      Blocks::prefetch_share(arguments_.a,
                             i < step_.links ? arguments_.links[step_.first_link + i].block : step_.diagonal,
                             strip_);
  }

  KILN_DEVICE void find_terms(u32 rounds_left, Term (&terms)[Unroll]) const {
#pragma unroll
    for (int i = 0; i < Unroll; ++i) {
      const u32 tile = tiles() - rounds_left * round_tiles + i * Split + split_lane();
      Link link{-1, 0};
      // Before the first tile the count has wrapped around.
      if (tile < step_.links * strips) {
        link = arguments_.links[step_.first_link + tile / strips];
      } else if (strips > 1 && tile < tiles()) {
        link = {step_.diagonal, position_};
      }
      terms[i] = {link.block, link.position, static_cast<int>(tile % strips)};
    }
  }

  /// Replaces the terms by those of the next round.
  KILN_DEVICE void subtract_round(u32 rounds_left, Term (&terms)[Unroll]) {
    typename Blocks::Tile tiles[Unroll];
    Reading readings[Unroll]{};
    const Word* sources[Unroll];
    u32 latest = 0;
#pragma unroll
    for (int i = 0; i < Unroll; ++i) {
      latest = slot_of(terms[i].position, terms[i].strip);
      sources[i] = board_.find(latest);
      if (terms[i].block >= 0) readings[i] = Solved::read(sources[i]);
      tiles[i] = Blocks::load(arguments_.a, terms[i].block, strip_, terms[i].strip);
    }
    find_terms(rounds_left - 1, terms);
    await(sources, latest, readings);
#pragma unroll
    for (int i = 0; i < Unroll; ++i) subtract_product(tiles[i], readings[i]);
  }

  static KILN_DEVICE bool is_incomplete(const Reading (&readings)[Unroll]) {
    bool is_any = false;
#pragma unroll
    for (int i = 0; i < Unroll; ++i) is_any |= readings[i].is_incomplete();
    return is_any;
  }

  KILN_DEVICE void await(const Word* const (&sources)[Unroll], u32 latest,
                         Reading (&readings)[Unroll]) const {
    if (!any_lane(is_incomplete(readings))) return;
    if constexpr (Lead > 0) await_herald(latest, is_incomplete(readings));
    do {
      if constexpr (Lead == 0) back_off<BackOff>();
#pragma unroll
      for (int i = 0; i < Unroll; ++i)
        if (readings[i].is_incomplete()) readings[i] = Solved::read(sources[i]);
    } while (any_lane(is_incomplete(readings)));
  }

  /// Rows many levels ahead would crowd the cache with polls. They watch one word until their turn is near.
  KILN_DEVICE void await_herald(u32 latest, bool is_waiting) const {
    const i64 herald = position_ - i64{Lead} * (position_ - step_.herald);
    const Word* watched = board_.find(least(slot_of(static_cast<u32>(herald), strips - 1), latest));
    is_waiting = is_waiting && herald >= 0;
    while (true) {
      if (is_waiting) is_waiting = Solved::is_untouched(watched);
      if (!any_lane(is_waiting)) return;
      back_off<BackOff>();
    }
  }

  KILN_DEVICE void subtract_product(const typename Blocks::Tile& tile, const Reading& x) {
#pragma unroll
    for (int k = 0; k < side; ++k) {
#pragma unroll
      for (int at = 0; at < side * Columns; ++at)
        sums_[at] = multiply_add(-tile.elements[at / Columns][k],
                                 x.signals[k * Columns + at % Columns].value(), sums_[at]);
    }
  }

  /// Calls `access(own row, column, element)` for each of the lane's elements that exists.
  template <class Action>
  KILN_DEVICE void for_own_elements(const Strided& matrix, Action access) const {
#pragma unroll
    for (int own = 0; own < own_rows; ++own) {
      const int row = own * Split + split_lane();
      const bool is_real = step_.row >= 0 && row < side && !Blocks::is_padding(strip_, row);
      const i64 first = first_column_ * matrix.column_stride +
                        (i64{step_.row} * Blocks::dim + Blocks::place(strip_, row)) * matrix.row_stride;
#pragma unroll
      for (int column = 0; column < Columns; ++column) {
        // Without a branch, the load is not put off until other loads have returned.
        const T* element =
            pinned(static_cast<T*>(matrix.values) + first + column * ColumnLanes * matrix.column_stride);
        if (is_real && first_column_ + column * ColumnLanes < arguments_.n)
          access(own, column, *const_cast<T*>(element));
      }
    }
  }

  KILN_DEVICE void load_right_sides(T (&right_sides)[own_rows][Columns]) const {
#pragma unroll
    for (int at = 0; at < own_rows * Columns; ++at) right_sides[at / Columns][at % Columns] = T{};
    for_own_elements(arguments_.b, [&](int own, int column, const T& b) { right_sides[own][column] = b; });
  }

  /// Conjugating A is the same as conjugating both the right side and the solution.
  KILN_DEVICE void start_sums(const T (&right_sides)[own_rows][Columns]) {
    const T alpha = read_scalar<T>(arguments_.alpha);
#pragma unroll
    for (int at = 0; at < side * Columns; ++at) {
      const int row = at / Columns;
      const T scaled = alpha * conjugate_if(arguments_.conjugate_b, right_sides[row / Split][at % Columns]);
      sums_[at] = select(row % Split == split_lane(), conjugate_if(arguments_.conjugate_a, scaled), T{});
    }
  }

  KILN_DEVICE void store_solution() const {
    for_own_elements(arguments_.x, [&](int own, int column, T& x) {
      T value{};
#pragma unroll
      for (int row = 0; row < side; ++row)
        if (row / Split == own)
          value = select(row % Split == split_lane(), sums_[row * Columns + column], value);
      x = conjugate_if(arguments_.conjugate_a != arguments_.conjugate_x, value);
    });
  }

  const Arguments& arguments_;
  int strip_;
  int position_;
  i64 first_column_;
  Solved board_;
  Step step_{};
  T sums_[side * Columns];
};

}  // namespace kiln::bsrsm_kernels
