// The dot products of a wave's entries, one by one, shared out among its groups of lanes.
#pragma once

#include "sddmm/fragment.hip"

namespace kiln::sddmm_kernels {

/// Loading a row of A only when it changes pays on long rows, but each change within a round is one more wait
/// for memory. `kept_ahead` spares one of those, by loading the round's last row along with its columns.
enum RowUse { reloaded, kept, kept_and_streamed, kept_ahead };

/// A group of `Lanes` has `Unroll` entries in flight, and takes `Walk` such rounds for each tile of k.
template <class Index, class Read, int Waves, int Lanes, int Unroll, int Walk, int Rows>
class Dots {
  using Entry = Position<Index>;
  using Fragment = typename Read::Fragment;
  using Tile = typename Read::template Tile<Lanes>;
  using Group = LaneGroup<Lanes>;
  using Wave = LaneGroup<wave_size>;
  static_assert(Lanes > 1 || Walk == 1, "a lane on its own keeps its entries in registers");

 public:
  using Element = typename Read::Element;
  using Sum = Compute<Element>;
  enum : int { waves = Waves };
  enum : int { per_wave = wave_size / Lanes * Unroll * Walk };
  enum : int { per_lane = (per_wave - 1) / wave_size + 1 };

  /// `sums` start as zeros. Only the wave's first `count` are wanted, but every entry must be inside C.
  static KILN_DEVICE void multiply(const ProductArguments& arguments, i64 batch, int count,
                                   const Entry (&entries)[per_lane], Sum (&sums)[per_lane]) {
    if constexpr (Lanes == 1) {
      Read::template for_each_tile<1>(arguments, batch, 0, [&](const Tile& tile) {
        Sum parts[Unroll];
        Rounds().multiply(tile, arguments.conjugate_a, entries, parts);
#pragma unroll
        for (int u = 0; u < Unroll; ++u) sums[u] = sums[u] + parts[u];
      });
    } else {
      __shared__ Board boards[Waves];
      Board& board = boards[Wave::index_in_block()];
#pragma unroll
      for (int i = 0; i < per_lane; ++i)
        if (slot(i) < per_wave) board.entries[slot(i) / Unroll].elements[slot(i) % Unroll] = entries[i];
      sync_wave();
      Read::template for_each_tile<Lanes>(arguments, batch, Group::lane(), [&](const Tile& tile) {
        walk(tile, arguments.conjugate_a, count, board);
      });
      sync_wave();
#pragma unroll
      for (int i = 0; i < per_lane; ++i)
        if (slot(i) < count) sums[i] = board.sums[slot(i)];
    }
  }

 private:
  /// Where a wave's lanes hand entries to its groups, and get the sums back.
  struct Board {
    Pack<Entry, Unroll, Unroll == 1 ? sizeof(Entry) : 16> entries[per_wave / Unroll];
    Sum sums[per_wave];
  };

  /// A group's registers for one tile of k.
  class Rounds {
   public:
    /// The parts of a group's lanes add up to the products.
    KILN_DEVICE void multiply(const Tile& tile, bool conjugate, const Entry (&entries)[Unroll],
                              Sum (&parts)[Unroll]) {
#pragma unroll
      for (int u = 0; u < Unroll; ++u) {
        tile.b.load(entries[u].column, columns_[u]);
        if constexpr (Rows == reloaded) tile.a.load(entries[u].row, rows_[u]);
      }
      const Index last = entries[Unroll - 1].row;
      const bool is_ahead = Rows == kept_ahead && last != entries[0].row;
      if (is_ahead) tile.a.template load<true>(last, rows_[0]);
      issue_loads();
#pragma unroll
      for (int u = 0; u < Unroll; ++u) {
        if constexpr (Rows == reloaded) {
          widen(conjugate, rows_[u]);
        } else if (any_lane(entries[u].row != kept_)) {
          // The vote makes this a branch. Otherwise every entry pays for predicated loads and copies.
          if (entries[u].row != kept_) {
            Fragment row;
            if (u > 0 && is_ahead && entries[u].row == last) {
              row = rows_[0];
            } else {
              tile.a.template load<Rows != kept>(entries[u].row, row);
            }
            widen(conjugate, row);
          }
          kept_ = entries[u].row;
          issue_loads();
        }
        parts[u] = Sum{};
#pragma unroll
        for (int at = 0; at < Read::depth; ++at)
          parts[u] = multiply_add(row_[at], as<Sum>(columns_[u][at]), parts[u]);
      }
    }

   private:
    KILN_DEVICE void widen(bool conjugate, const Fragment& row) {
#pragma unroll
      for (int at = 0; at < Read::depth; ++at) row_[at] = conjugate_if(conjugate, as<Sum>(row[at]));
    }

    Fragment columns_[Unroll];
    /// If a row is kept, only the first is used, for the one ahead.
    Fragment rows_[Unroll];
    Sum row_[Read::depth]{};
    Index kept_ = Entry::none;
  };

  static KILN_DEVICE void walk(const Tile& tile, bool conjugate, int count, Board& board) {
    const int first_round = Wave::lane() / Lanes * Walk;
    const auto* next = board.entries + first_round;
    Sum* sums = board.sums + first_round * Unroll + Group::first_of(Unroll);
    Rounds rounds;
    // The pointers move, or NVIDIA's assembler would work out both addresses anew in each round.
#pragma unroll 1
    for (unsigned left = pinned((least(count, Walk * Unroll) + Unroll - 1U) / Unroll); left > 0; --left) {
      const auto entries = *next++;
      Sum parts[Unroll];
      rounds.multiply(tile, conjugate, entries.elements, parts);
      Group::sum_each(parts, [&](int u, Sum part) {
        Sum& sum = sums[u - Group::first_of(Unroll)];
        if (!tile.is_first) part = part + sum;
        sum = part;
      });
      sums += Unroll;
    }
  }
};

}  // namespace kiln::sddmm_kernels
