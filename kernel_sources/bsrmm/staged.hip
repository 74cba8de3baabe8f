// bsrmm through shared memory. A thread block owns a tile of C, and copies panels of A and B some stages
// ahead of the one that its waves multiply.
#pragma once

#include "bsrmm/lane_product.hip"
#include "bsrmm/matrix_product.hip"

namespace kiln::bsrmm_kernels {

/// `Lines` rows of A or columns of B for `Length` values of k, in the order that they have in global memory.
/// `Pitch` parts the lines, or else the groups of `Depth` values of k, so that lanes meet different banks.
template <class T, bool AlongK, int Lines, int Length, int Depth, int Pitch>
struct alignas(16) Panel {
  T elements[(AlongK ? Lines : Length / Depth) * Pitch];

  static KILN_DEVICE unsigned offset(unsigned line, unsigned k) {
    return AlongK ? line * Pitch + k : k / Depth * Pitch + k % Depth * Lines + line;
  }
  KILN_DEVICE T* at(unsigned line, unsigned k) { return elements + offset(line, k); }
};

/// One thread's share of copying a panel, in runs of elements.
template <class T, bool AlongK, int Lines, int Length, int Threads, int Run, int Alignment>
class PanelCopy {
 public:
  /// `start_of(line, k)` is the part of a source's address that is the same in every round.
  template <class StartOf>
  KILN_DEVICE explicit PanelCopy(StartOf start_of) {
    for_each(
        [&](int pass, unsigned line, unsigned k) { starts_[pass] = start_of(static_cast<int>(line), k); });
  }

  template <class Panel, class Exists, class OffsetOf>
  KILN_DEVICE void start(Panel& panel, Exists exists, OffsetOf offset_of) const {
    for_each([&](int pass, unsigned line, unsigned k) {
      Access<T, Run, Alignment>::start_copy(panel.at(line, k), starts_[pass] + offset_of(k), exists(k));
    });
  }

 private:
  static constexpr unsigned across = (AlongK ? Length : Lines) / Run;
  static constexpr unsigned runs = Lines * Length / Run;

  template <class Visit>
  static KILN_DEVICE void for_each(Visit visit) {
#pragma unroll
    for (unsigned first = 0; first < runs; first += Threads) {
      if (first + Threads > runs && first + threadIdx.x >= runs) break;
      // Written so that the compiler sees what the passes have in common.
      const unsigned inner = (Threads % across == 0 ? threadIdx.x : first + threadIdx.x) % across * Run;
      const unsigned outer =
          Threads % across == 0 ? first / across + threadIdx.x / across : (first + threadIdx.x) / across;
      visit(first / Threads, AlongK ? outer : inner, AlongK ? inner : outer);
    }
  }

  const T* starts_[(runs - 1) / Threads + 1]{};
};

template <class Matrices, class Product, class Order, int Threads, int ColumnTeams, int Depth, int Unroll,
          int Stages, int APitch, int BPitch>
struct Staged {
  using Arguments = bsrmm_kernels::Arguments;
  using T = typename Matrices::Element;
  using Index = typename Matrices::Index;
  using Rows = typename Product::Rows;
  using Columns = typename Product::Columns;

  static constexpr int threads = Threads;
  static constexpr int dim = Matrices::dim;
  static constexpr int alignment = Matrices::alignment;
  static constexpr int rows = Threads / wave_size / ColumnTeams * Rows::size;
  static constexpr int columns = ColumnTeams * Columns::size;
  static constexpr int length = Product::k_lanes * Depth * Unroll;
  static constexpr int strips_per_row = (dim - 1) / rows + 1;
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
        Fragment<T, Rows, Depth> of_a;
        Fragment<T, Columns, Depth> of_b;
        of_a.template load<Matrices::a_along_k, 16>(
            [&](int line, int k) { return first_a + a.offset(Rows::offset(line), first_k + k); });
        of_b.template load<Matrices::b_along_k, 16>(
            [&](int line, int k) { return first_b + b.offset(Columns::offset(line), first_k + k); });
        product.add(of_a, of_b, conjugate_a);
      }
    }
  };

  struct Copies {
    static constexpr int k_run = widest<T, alignment, dim, length>;
    static constexpr int row_run = Matrices::a_along_k ? 1 : widest<T, alignment, dim, rows>;
    static constexpr int column_run = Matrices::b_along_k ? 1 : widest<T, alignment, columns>;

    PanelCopy<T, Matrices::a_along_k, rows, length, Threads, Matrices::a_along_k ? k_run : row_run, alignment>
        a;
    PanelCopy<T, Matrices::b_along_k, columns, length, Threads, Matrices::b_along_k ? k_run : column_run,
              alignment>
        b;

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
    __shared__ Stage stages[Stages];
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
