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

  template <int Threads, int Run, int Alignment, class Exists, class Source>
  KILN_DEVICE void start_copy(Exists exists, Source source) {
    constexpr unsigned across = (AlongK ? Length : Lines) / Run;
    constexpr unsigned runs = Lines * Length / Run;
#pragma unroll
    for (unsigned first = 0; first < runs; first += Threads) {
      if (first + Threads > runs && first + threadIdx.x >= runs) break;
      // Written so that the compiler sees what the passes have in common.
      const unsigned inner = (Threads % across == 0 ? threadIdx.x : first + threadIdx.x) % across * Run;
      const unsigned outer =
          Threads % across == 0 ? first / across + threadIdx.x / across : (first + threadIdx.x) / across;
      const unsigned line = AlongK ? outer : inner;
      const unsigned k = AlongK ? inner : outer;
      Access<T, Run, Alignment>::start_copy(at(line, k), source(static_cast<int>(line), k), exists(k));
    }
  }
};

template <class Matrices, class Product, class Order, int Threads, int ColumnTeams, int Depth, int Unroll,
          int Stages, int APitch, int BPitch>
struct Staged {
  using Arguments = bsrmm_kernels::Arguments;
  using T = typename Matrices::Element;
  using Index = typename Matrices::Index;
  using Rows = typename Product::Rows;
  using Columns = typename Product::Columns;
  using Place = Cursor<Index, Matrices::dim>;

  static constexpr int threads = Threads;
  static constexpr int dim = Matrices::dim;
  static constexpr int alignment = Matrices::alignment;
  static constexpr int rows = Threads / wave_size / ColumnTeams * Rows::size;
  static constexpr int columns = ColumnTeams * Columns::size;
  static constexpr int length = Product::k_lanes * Depth * Unroll;
  static constexpr int strips_per_row = (dim - 1) / rows + 1;
  static_assert(Product::lanes == wave_size, "each wave takes one part of the tile");

  struct Stage {
    Panel<T, Matrices::a_along_k, rows, length, Depth, APitch> a;
    Panel<T, Matrices::b_along_k, columns, length, Depth, BPitch> b;

    KILN_DEVICE void start_copy(const Matrices& matrices, Place first, Index end_block, int row, i64 column) {
      constexpr int k_run = widest<T, alignment, dim, length>;
      constexpr int row_run = Matrices::a_along_k ? 1 : widest<T, alignment, dim, rows>;
      constexpr int column_run = Matrices::b_along_k ? 1 : widest<T, alignment, columns>;
      // Past the row's end the panels get zeros, and the addresses stay those of its last block.
      const auto place_of = [&](unsigned k) {
        const Place place = first + k;
        return Place{least(place.block, end_block - 1), place.piece};
      };
      const auto exists = [&](unsigned k) { return (first + k).block < end_block; };
      a.template start_copy<Threads, Matrices::a_along_k ? k_run : row_run, alignment>(
          exists, [&](int line, unsigned k) {
            return matrices.template a<row_run, rows>(place_of(k).block, row + line, place_of(k).piece);
          });
      b.template start_copy<Threads, Matrices::b_along_k ? k_run : column_run, alignment>(
          exists, [&](int line, unsigned k) {
            return matrices.template b<column_run>(matrices.block_column(place_of(k).block),
                                                   place_of(k).piece, column + line);
          });
    }

    KILN_DEVICE void add_to(Product& product, int row, int column, bool conjugate_a) {
      T* first_a = a.at(row + Product::first_row(), Product::k_lane() * Depth);
      T* first_b = b.at(column + Product::first_column(), Product::k_lane() * Depth);
#pragma unroll
      for (int first_k = 0; first_k < length; first_k += Product::k_lanes * Depth) {
        Fragment<T, Rows, Depth> of_a;
        Fragment<T, Columns, Depth> of_b;
        of_a.template load<Matrices::a_along_k, 16>(
            [&](int line, int k) { return first_a + a.offset(line, first_k + k); });
        of_b.template load<Matrices::b_along_k, 16>(
            [&](int line, int k) { return first_b + b.offset(line, first_k + k); });
        product.add(of_a, of_b, conjugate_a);
      }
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

    const Index end_block = matrices.first_block(block_row + 1);
    Place copied{matrices.first_block(block_row), 0};
    Place added = copied;
    Product product;
    // The first turns only fill the pipeline.
#pragma unroll 1
    for (int filling = Stages - 1, slot = 0; added.block < end_block;) {
      if (filling == 0) {
        await_copies<Stages - 2>();
        __syncthreads();
      }
      if (copied.block < end_block) stages[slot].start_copy(matrices, copied, end_block, row, column);
      end_copy_group();
      copied = copied + length;
      slot = slot + 1 == Stages ? 0 : slot + 1;
      if (filling > 0) {
        --filling;
      } else {
        stages[slot].add_to(product, own_row, own_column, matrices.conjugates());
        added = added + length;
      }
    }
    product.store(matrices, block_row, row + own_row, column + own_column, true);
  }
};

}  // namespace kiln::bsrmm_kernels
