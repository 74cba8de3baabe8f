// bsrmm through shared memory. A thread block owns a tile of C, and copies panels of A and B some stages
// ahead of the one that its waves multiply.
#pragma once

#include "bsrmm/lane_product.hip"
#include "bsrmm/matrix_product.hip"
#include "bsrmm/panel.hip"

namespace kiln::bsrmm_kernels {

/// The waves form a grid that is `ColumnTeams` wide. A stage holds `Unroll` pieces of `Depth` values of k for
/// each lane.
template <class Matrices, class Product, class Order, int Threads, int ColumnTeams, int Depth, int Unroll,
          int Stages, int APitch, int BPitch>
struct Staged {
  using Arguments = bsrmm_kernels::Arguments;
  using T = typename Matrices::Element;
  using Index = typename Matrices::Index;
  using Rows = typename Product::Rows;
  using Columns = typename Product::Columns;
  using OfA = typename Matrices::template OfA<Rows, Depth>;
  using OfB = typename Matrices::template OfB<Columns, Depth>;

  enum : int { threads = Threads };
  enum : int { dim = Matrices::dim };
  enum : int { rows = Threads / wave_size / ColumnTeams * Rows::size };
  enum : int { columns = ColumnTeams * Columns::size };
  enum : int { length = Product::k_lanes * Depth * Unroll };
  enum : int { strips_per_row = (dim - 1) / rows + 1 };
  static_assert(Product::lanes == wave_size, "each wave takes one part of the tile");

  using Round = Cursor<Index, dim, length>;

  struct Stage {
    Panel<T, Matrices::a_along_k, rows, length, Depth, APitch> a;
    Panel<T, Matrices::b_along_k, columns, length, Depth, BPitch> b;

    KILN_DEVICE void add_to(Product& product, unsigned own_a, unsigned own_b, bool conjugate_a) {
      const T* first_a = a.elements + own_a;
      const T* first_b = b.elements + own_b;
#pragma unroll
      for (int first_k = 0; first_k < length; first_k += Product::k_lanes * Depth) {
        OfA of_a;
        OfB of_b;
        of_a.template load<16>(
            [&](int line, int k) { return first_a + a.offset(Rows::offset(line), first_k + k); });
        of_b.template load<16>(
            [&](int line, int k) { return first_b + b.offset(Columns::offset(line), first_k + k); });
        product.add(of_a, of_b, conjugate_a);
      }
    }
  };

  struct Copies {
    enum : int { a_run = widest<T, Matrices::alignment, dim, (Matrices::a_along_k ? length : rows)> };
    enum : int {
      b_run = Matrices::b_along_k ? widest<T, Matrices::b_alignment, dim, length>
                                  : widest<T, Matrices::b_alignment, columns>
    };
    enum : int { row_run = Matrices::a_along_k ? 1 : a_run };
    enum : int { column_run = Matrices::b_along_k ? 1 : b_run };

    typename decltype(Stage::a)::template Copy<Threads, a_run, Matrices::alignment> a;
    typename decltype(Stage::b)::template Copy<Threads, b_run, Matrices::b_alignment> b;

    KILN_DEVICE Copies(const Matrices& matrices, int row, i64 column)
        : a([&](int line, unsigned k) {
            return matrices.template a_line<row_run, rows>(row + line, Round::fixed_part(k));
          }),
          b([&](int line, unsigned k) {
            return matrices.template b_line<column_run>(column + line, Round::fixed_part(k));
          }) {}

    /// Past the row's end the panels get zeros, and the addresses stay those of the round's first block.
    KILN_DEVICE void start(const Matrices& matrices, Round round, Index end_block, Stage& stage) const {
      const auto exists = [&](unsigned k) { return round.has(k, end_block); };
      const auto block_of = [&](unsigned k) { return exists(k) ? round.block_of(k) : round.block; };
      a.start(stage.a, exists,
              [&](unsigned k) { return Matrices::a_offset(block_of(k), round.moving_part(k)); });
      const i64 in_first_block = matrices.b_offset(matrices.block_column(round.block), round.piece);
      b.start(stage.b, exists, [&](unsigned k) {
        return Round::is_within_block
                   ? in_first_block
                   : matrices.b_offset(matrices.block_column(block_of(k)), round.moving_part(k));
      });
    }
  };

  static KILN_DEVICE void run(const Arguments& arguments) {
    const Matrices matrices(arguments);
    if (matrices.changes_nothing()) return;
    Stage* stages = dynamic_shared<Stage>();
    const u64 strip = Order::row_group(arguments);
    const auto block_row = static_cast<i64>(strip / strips_per_row);
    const int row = static_cast<int>(strip % strips_per_row) * rows;
    const i64 column = Order::column_group(arguments) * columns;
    const int wave = LaneGroup<wave_size>::index_in_block();
    const int own_row = wave / ColumnTeams * Rows::size;
    const int own_column = wave % ColumnTeams * Columns::size;
    const unsigned own_a =
        pinned(stages->a.offset(own_row + Product::first_row(), Product::k_lane() * Depth));
    const unsigned own_b =
        pinned(stages->b.offset(own_column + Product::first_column(), Product::k_lane() * Depth));

    const Index end_block = matrices.first_block(block_row + 1);
    const Copies copies(matrices, row, column);
    Round copied{matrices.first_block(block_row)};
    Round added = copied;
    Product product;
    // The first turns only fill the pipeline.
#pragma unroll 1
    for (int filling = Stages - 1, slot = 0; added.block < end_block;) {
      if (filling == 0) {
        await_copies<Stages - 2>();
        __syncthreads();
      }
      if (copied.block < end_block) copies.start(matrices, copied, end_block, stages[slot]);
      end_copy_group();
      copied.advance(1);
      slot = slot + 1 == Stages ? 0 : slot + 1;
      if (filling > 0) {
        --filling;
      } else {
        stages[slot].add_to(product, own_a, own_b, matrices.conjugates());
        added.advance(1);
      }
    }
    product.store(matrices, block_row, row + own_row, column + own_column, true);
  }
};

}  // namespace kiln::bsrmm_kernels
