// bsrmm straight from global memory into registers. A team of lanes owns a tile of C, and a thread block's
// teams take neighbouring rows, so that they find each other's share of B in the cache.
#pragma once

#include "bsrmm/lane_product.hip"
#include "bsrmm/matrix_product.hip"

namespace kiln::bsrmm_kernels {

/// A strip is the rows of a block row that one tile covers. A lane loads `Unroll` pieces of `Depth` values of
/// k before it uses any. Where no branch parts the two, the compiler may mix them to save registers;
/// `LoadsAhead` prevents that, by loading at the end of the round before.
template <class Matrices, class Product, class Order, int Threads, int ColumnTeams, int Depth, int Unroll,
          bool LoadsAhead>
struct Direct {
  using Arguments = bsrmm_kernels::Arguments;
  using T = typename Matrices::Element;
  using Index = typename Matrices::Index;
  using Rows = typename Product::Rows;
  using Columns = typename Product::Columns;
  using OfA = typename Matrices::template OfA<Rows, Depth>;
  using OfB = typename Matrices::template OfB<Columns, Depth>;
  using Team = LaneGroup<Product::lanes>;

  enum : int { threads = Threads };
  enum : int { teams = Threads / Product::lanes };
  enum : int { row_teams = teams / ColumnTeams };
  enum : int { strips_per_row = (Matrices::dim - 1) / Rows::size + 1 };
  enum : unsigned { pieces_per_block = Matrices::dim / Depth };
  enum : unsigned { pieces_per_round = Product::k_lanes * Unroll };
  /// About what sharing a row costs.
  static constexpr float fewest_shared_rounds = 3;
  static_assert(Matrices::dim % Depth == 0, "a piece must lie within one block");

  using Round = Cursor<Index, pieces_per_block, pieces_per_round>;

  /// It has no padding, which would keep a copy of it out of registers.
  struct Tile {
    i64 block_row;
    i64 column;
    Index first_block = 0;
    Index end_block = 0;
    int row;
    int exists;

    KILN_DEVICE Tile(const Arguments& arguments, const Matrices& matrices, unsigned team) {
      const u64 strip = Order::row_group(arguments) * arguments.strips_per_block + team % row_teams;
      block_row = static_cast<i64>(strip / strips_per_row);
      row = static_cast<int>(strip % strips_per_row) * Rows::size;
      column = (Order::column_group(arguments) * ColumnTeams + team / row_teams) * Columns::size;
      const bool is_inside = static_cast<int>(team % row_teams) < arguments.strips_per_block &&
                             block_row < arguments.block_rows && column < arguments.n;
      exists = is_inside ? 1 : 0;
      if (!is_inside) return;
      first_block = matrices.first_block(block_row);
      end_block = matrices.first_block(block_row + 1);
    }
  };

  struct Piece {
    OfA a;
    OfB b;
  };

  /// Where a lane's rows of A and columns of B start.
  struct Lines {
    const T* of_a[Rows::count];
    const T* of_b[Columns::count];

    KILN_DEVICE Lines(const Matrices& matrices, const Tile& tile) {
#pragma unroll
      for (int i = 0; i < Rows::count; ++i)
        of_a[i] = matrices.template a_line<Matrices::a_along_k ? 1 : Rows::run, Rows::size>(
            (strips_per_row > 1 ? tile.row : 0) + Product::first_row() + Rows::offset(i));
#pragma unroll
      for (int i = 0; i < Columns::count; ++i)
        of_b[i] = matrices.template b_line<Matrices::b_along_k ? 1 : Columns::run>(
            tile.column + Product::first_column() + Columns::offset(i));
    }

    KILN_DEVICE void load(const Matrices& matrices, Index block, Index block_column, unsigned first_k,
                          Piece& piece) const {
      const i64 in_a = Matrices::a_offset(block, first_k);
      const i64 in_b = matrices.b_offset(block_column, first_k);
      piece.a.template load<Matrices::alignment>(
          [&](int line, int k) { return of_a[line] + in_a + Matrices::a_offset(0, k); });
      piece.b.template load<Matrices::b_alignment>(
          [&](int line, int k) { return of_b[line] + in_b + k * matrices.b_step(); });
    }
  };

  /// Takes every `parts`th round of the tile's row, from the `part`th.
  static KILN_DEVICE void add_rounds(const Matrices& matrices, const Tile& tile, unsigned part,
                                     unsigned parts, Product& product) {
    const Lines lines(matrices, tile);
    const auto own_piece = [](int u) -> unsigned { return u * Product::k_lanes + Product::k_lane(); };
    Round round{tile.first_block};
    round.advance(part);
    Index block_columns[Unroll]{};
    const auto fetch_block_columns = [&] {
#pragma unroll
      for (int u = 0; u < Unroll; ++u)
        if (round.block_of(own_piece(u)) < tile.end_block)
          block_columns[u] = matrices.block_column(round.block_of(own_piece(u)));
    };
    Piece pieces[Unroll];
    const auto load_round = [&] {
#pragma unroll
      for (int u = 0; u < Unroll; ++u) {
        const unsigned i = own_piece(u);
        if (round.has(i, tile.end_block)) {
          lines.load(matrices, round.block_of(i), block_columns[u],
                     (round.fixed_part(i) + round.moving_part(i)) * Depth, pieces[u]);
        } else {
          pieces[u] = {};
        }
      }
      // A round ahead, so that their latency hides behind this round's.
      round.advance(parts);
      fetch_block_columns();
    };
    fetch_block_columns();
    bool has_round = round.block < tile.end_block;
    if (LoadsAhead && has_round) load_round();
#pragma unroll 1
    while (has_round) {
      if (!LoadsAhead) load_round();
#pragma unroll
      for (const Piece& piece : pieces) product.add(piece.a, piece.b, matrices.conjugates());
      has_round = round.block < tile.end_block;
      if (LoadsAhead && has_round) load_round();
    }
  }

  /// Whether the thread block would wait for this row. The square bounds the time that it can spend on
  /// sharing rows by the time that the longest unshared one takes.
  static KILN_DEVICE bool is_long(const Arguments& arguments, const Matrices& matrices, const Tile& tile) {
    constexpr float rounds_per_block = static_cast<float>(pieces_per_block) / pieces_per_round;
    const u64 first_strip = Order::row_group(arguments) * arguments.strips_per_block;
    const auto first_row = static_cast<i64>(first_strip / strips_per_row);
    const auto rows = static_cast<int>(
        (first_strip % strips_per_row + arguments.strips_per_block - 1) / strips_per_row + 1);
    const auto blocks =
        static_cast<float>(matrices.first_block(first_row + rows) - matrices.first_block(first_row));
    const float rounds = static_cast<float>(tile.end_block - tile.first_block) * rounds_per_block;
    // Times `rows`, which spares a division.
    const float all_rounds =
        blocks * rounds_per_block * static_cast<float>(arguments.strips_per_block * ColumnTeams);
    return rounds > fewest_shared_rounds &&
           rounds * static_cast<float>(rows) * least(rounds, teams / 2.0F) > all_rounds;
  }

  /// Adds up all teams' sums in the first team, in a fixed order.
  static KILN_DEVICE void combine(Product& product) {
    __shared__ typename Product::Sum totals[Product::sum_count][Product::lanes];
#pragma unroll 1
    for (int mask = Product::lanes; mask < wave_size; mask *= 2) {
#pragma unroll
      for (int i = 0; i < Product::sum_count; ++i)
        product.sum(i) = product.sum(i) + shuffle_xor(product.sum(i), mask);
    }
#pragma unroll 1
    for (int wave = Threads / wave_size - 1; wave >= 0; --wave) {
      if (Team::index_in_block() == wave * (wave_size / Product::lanes)) {
#pragma unroll
        for (int i = 0; i < Product::sum_count; ++i) {
          if (wave < Threads / wave_size - 1) product.sum(i) = product.sum(i) + totals[i][Team::lane()];
          totals[i][Team::lane()] = product.sum(i);
        }
      }
      __syncthreads();
    }
  }

  static KILN_DEVICE void prefetch_operands(const Arguments& arguments) {
    const i64 thread = (i64{blockIdx.y} * gridDim.x + blockIdx.x) * Threads + threadIdx.x;
    if (thread >= arguments.prefetchers) return;
#pragma unroll
    for (const ByteRange& range : arguments.prefetched)
      prefetch(range, static_cast<unsigned>(thread), arguments.prefetchers);
  }

  static KILN_DEVICE void run(const Arguments& arguments) {
    const Matrices matrices(arguments);
    if (matrices.changes_nothing()) return;
    // With matrix instructions it costs more in registers than it saves.
    if constexpr (has_prefetch && !Product::uses_matrix_tile) prefetch_operands(arguments);
    __shared__ int long_count;
    __shared__ u16 long_teams[teams];
    if (threadIdx.x == 0) long_count = 0;
    __syncthreads();
    const unsigned team = Team::index_in_block();
    Tile tile(arguments, matrices, team);
    if (is_long(arguments, matrices, tile)) {
      if (Team::lane() == 0) long_teams[atomicAdd(&long_count, 1)] = static_cast<u16>(team);
      tile.exists = 0;
      tile.end_block = tile.first_block;
    }
    __syncthreads();

    // Each team's own tile, then the long ones together. One loop keeps one copy of the code.
#pragma unroll 1
    for (int shared = 0;; ++shared) {
      Product product;
      add_rounds(matrices, tile, shared > 0 ? team : 0, shared > 0 ? teams : 1, product);
      if (shared > 0) combine(product);
      product.store(matrices, tile.block_row, tile.row, tile.column,
                    shared > 0 ? team == 0 : tile.exists != 0);
      if (shared == long_count) return;
      tile = Tile(arguments, matrices, long_teams[shared]);
    }
  }
};

}  // namespace kiln::bsrmm_kernels
