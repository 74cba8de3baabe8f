// bsrmm for a pattern so full that neighbouring block rows need much the same rows of B. A thread block moves
// a window over all of B's rows through shared memory, and each wave multiplies its blocks as the window
// passes them.
#pragma once

#include "bsrmm/matrix_product.hip"
#include "bsrmm/panel.hip"

namespace kiln::bsrmm_kernels {

/// A wave has `Strips` block rows, and loads up to `Unroll` blocks of each before it uses any. The window is
/// `Window` block columns.
template <class Matrices, class Product, class Order, int Threads, int Strips, int Depth, int Unroll,
          int Stages, int Window, int Pitch>
struct Windowed {
  using Arguments = bsrmm_kernels::Arguments;
  using T = typename Matrices::Element;
  using Index = typename Matrices::Index;
  using Rows = typename Product::Rows;
  using Columns = typename Product::Columns;
  using OfA = typename Matrices::template OfA<Rows, Depth>;
  using OfB = typename Matrices::template OfB<Columns, Depth>;

  static constexpr int threads = Threads;
  static constexpr int dim = Matrices::dim;
  static constexpr int step = Product::k_lanes * Depth;
  static constexpr int b_run = Matrices::template b_run<Window * dim, Columns::size>;
  static_assert(dim % step == 0 && Rows::size >= dim, "a wave takes whole blocks");
  static_assert(Unroll <= 4 && Window <= 256, "the places of a batch are the bytes of one register");

  using Slab = Panel<T, Matrices::b_along_k, Columns::size, Window * dim, Depth, Pitch>;
  using Copy = typename Slab::template Copy<Threads, b_run, Matrices::b_alignment>;

  /// What a lane needs to find its share of A and B.
  struct Lane {
    const Matrices& matrices;
    i64 column;
    unsigned own_k = Product::k_lane() * Depth;
    unsigned own_b = pinned(Slab::offset(Product::first_column(), own_k));

    KILN_DEVICE void load_a(Index block, int first_k, OfA& a) const {
      a.template load<Matrices::alignment>([&](int line, int k) {
        return matrices.template a_line<Matrices::a_along_k ? 1 : Rows::run, Rows::size>(
                   Product::first_row(), Rows::offset(line), own_k) +
               Matrices::a_offset(block, first_k + k);
      });
    }

    KILN_DEVICE void load_b(const Slab& slab, unsigned place, int first_k, OfB& b) const {
      const T* first = slab.elements + own_b + place * Slab::offset(0, dim);
      b.template load<16>(
          [&](int line, int k) { return first + Slab::offset(Columns::offset(line), first_k + k); });
    }

    KILN_DEVICE void load_b(Index block_column, int first_k, OfB& b) const {
      const i64 offset = matrices.b_offset(block_column, own_k + first_k);
      b.template load<Matrices::b_alignment>([&](int line, int k) {
        return matrices.template b_line<Matrices::b_along_k ? 1 : Columns::run>(
                   column + Product::first_column() + Columns::offset(line)) +
               offset + k * matrices.b_step();
      });
    }
  };

  class Strip {
   public:
    KILN_DEVICE void open(const Matrices& matrices, i64 block_row) {
      block_ = matrices.first_block(block_row);
      end_block_ = matrices.first_block(block_row + 1);
      fetch_block_columns(matrices);
    }

    /// Takes the next blocks that lie in the window.
    KILN_DEVICE void load_batch(const Lane& lane, Index window) {
      places_ = 0;
      count_ = 0;
#pragma unroll
      for (int u = 0; u < Unroll; ++u) {
        // Or the last batch would hold on to its registers.
#pragma unroll
        for (OfA& a : batch_[u]) a = {};
        const Index place = lane.matrices.from_zero(block_columns_[u]) - window;
        if (count_ < u || block_ + u >= end_block_ || place >= Window) continue;
        ++count_;
        places_ |= static_cast<unsigned>(place) << 8 * u;
#pragma unroll
        for (int i = 0; i < dim / step; ++i) lane.load_a(block_ + u, i * step, batch_[u][i]);
      }
      block_ += count_;
      if (count_ > 0) fetch_block_columns(lane.matrices);
    }

    KILN_DEVICE void add_batch(const Lane& lane, const Slab& slab) {
#pragma unroll
      for (int u = 0; u < Unroll; ++u) {
        if (u >= count_) return;
#pragma unroll
        for (int i = 0; i < dim / step; ++i) {
          OfB b;
          lane.load_b(slab, places_ >> 8 * u & 255, i * step, b);
          product_.add(batch_[u][i], b, lane.matrices.conjugates());
        }
      }
    }

    /// Blocks that the batch had no room for, or that come late in an unsorted row, take B from global
    /// memory.
    KILN_DEVICE void add_stragglers(const Lane& lane, Index window_end) {
#pragma unroll 1
      while (block_ < end_block_ && lane.matrices.from_zero(block_columns_[0]) < window_end) {
#pragma unroll 1
        for (int first_k = 0; first_k < dim; first_k += step) {
          OfA a;
          OfB b;
          lane.load_a(block_, first_k, a);
          lane.load_b(block_columns_[0], first_k, b);
          product_.add(a, b, lane.matrices.conjugates());
        }
        ++block_;
        fetch_block_columns(lane.matrices);
      }
    }

    KILN_DEVICE const Product& product() const { return product_; }

   private:
    KILN_DEVICE void fetch_block_columns(const Matrices& matrices) {
#pragma unroll
      for (int u = 0; u < Unroll; ++u)
        if (block_ + u < end_block_) block_columns_[u] = matrices.block_column(block_ + u);
    }

    Index block_;
    Index end_block_;
    Index block_columns_[Unroll]{};
    int count_;
    unsigned places_;
    OfA batch_[Unroll][dim / step];
    Product product_;
  };

  static KILN_DEVICE void run(const Arguments& arguments) {
    const Matrices matrices(arguments);
    if (matrices.changes_nothing()) return;
    const Lane lane{matrices, Order::column_group(arguments) * Columns::size};
    const i64 first_row =
        (Order::row_group(arguments) * (Threads / wave_size) + Product::Team::index_in_block()) * Strips;
    Strip strips[Strips];
#pragma unroll
    for (int i = 0; i < Strips; ++i) strips[i].open(matrices, first_row + i);

    Slab* slabs = dynamic_shared<Slab>();
    const Index width = matrices.reads_operands() ? static_cast<Index>(arguments.block_columns) : 0;
    const Copy copy([&](int line, unsigned /*k*/) {
      return pinned(
          matrices.template b_line<Matrices::b_along_k ? 1 : b_run>(lane.column + line, Copy::first_k()));
    });
    const auto start_copy = [&](Index window, int slot) {
      if (window < width) {
        const auto length = static_cast<unsigned>(least<Index>(width - window, Window) * dim);
        const i64 first = static_cast<i64>(window) * dim * matrices.b_step();
        copy.start(
            slabs[slot], [&](unsigned k) { return k < length; },
            [&](unsigned k) { return first + static_cast<int>(k - Copy::first_k()) * matrices.b_step(); });
      }
      end_copy_group();
    };
#pragma unroll 1
    for (int slot = 0; slot < Stages - 1; ++slot) start_copy(slot * Window, slot);
    int slot = 0;
#pragma unroll 1
    for (Index window = 0; window < width; window += Window) {
      // Before the next copies, behind which they would have to queue.
#pragma unroll
      for (Strip& strip : strips) strip.load_batch(lane, window);
      await_copies<Stages - 2>();
      __syncthreads();
      start_copy(window + (Stages - 1) * Window, slot == 0 ? Stages - 1 : slot - 1);
#pragma unroll
      for (Strip& strip : strips) strip.add_batch(lane, slabs[slot]);
#pragma unroll
      for (Strip& strip : strips) strip.add_stragglers(lane, window + Window);
      slot = slot + 1 == Stages ? 0 : slot + 1;
    }
#pragma unroll
    for (int i = 0; i < Strips; ++i)
      strips[i].product().store(matrices, first_row + i, 0, lane.column,
                                first_row + i < arguments.block_rows);
  }
};

}  // namespace kiln::bsrmm_kernels
