// SDDMM by entries: a group of lanes shares each dot product and walks along consecutive entries.
#pragma once

#include "sddmm/coo.hip"
#include "sddmm/fragment.hip"

namespace kiln::sddmm_kernels {

/// A group has `Unroll` entries in flight and takes `Walk` such rounds. With `KeepRow` it loads a row of A
/// only when the row changes, which pays on long rows and stalls on short ones.
template <class Tile, class Index, bool OneTile, bool ContiguousA, bool ContiguousB, int Threads, int Unroll,
          int Walk, bool KeepRow>
struct Product {
  using Arguments = ProductArguments;
  using T = typename Tile::Element;
  using Group = typename Tile::Group;

  static constexpr int threads = Threads;
  static constexpr int entries_per_group = Unroll * Walk;
  static constexpr int entries_per_block = Threads / Tile::lanes * entries_per_group;
  static_assert(Threads % wave_size == 0, "shuffles need whole waves");
  static_assert(OneTile || !KeepRow, "a row can be kept only if one tile holds all of it");

  struct Round {
    Position<Index> positions[Unroll];

    static KILN_DEVICE Round at(const CooPattern& pattern, i64 first, int entries_left) {
      Round round;
#pragma unroll
      for (int u = 0; u < Unroll; ++u)
        round.positions[u] = Position<Index>::read(pattern, first + u, u < entries_left);
      return round;
    }

    /// Makes the indices zero-based and returns a bit for each real entry. Padding is pointed at
    /// vector 0, so that the loads need no branch.
    KILN_DEVICE unsigned resolve(const CooPattern& pattern) {
      unsigned real = 0;
#pragma unroll
      for (int u = 0; u < Unroll; ++u) {
        const Position<Index> position = positions[u].from_zero(pattern);
        const bool inside = position.is_inside(pattern);
        real |= static_cast<unsigned>(inside) << u;
        positions[u] = {inside ? position.row : 0, inside ? position.column : 0};
      }
      return real;
    }
  };

  struct Row {
    Index index;
    Tile fragment;
  };

  static KILN_DEVICE void add_tile(const Arguments& arguments, const Round& round, i64 start, int length,
                                   Row& row, T (&sums)[Unroll]) {
    Tile columns[Unroll];
#pragma unroll
    for (int u = 0; u < Unroll; ++u)
      columns[u].template load<ContiguousB>(arguments.b, round.positions[u].column, start, length);
#pragma unroll
    for (int u = 0; u < Unroll; ++u) {
      if (!KeepRow || round.positions[u].row != row.index) {
        row.index = round.positions[u].row;
        row.fragment.template load<ContiguousA>(arguments.a, row.index, start, length);
      }
      // Summing each tile on its own keeps the rounding error of a long k small.
      const T part = row.fragment.dot(arguments.conjugate_a, columns[u], length);
      sums[u] = OneTile ? part : sums[u] + part;
    }
  }

  static KILN_DEVICE void add_tiles(const Arguments& arguments, const Round& round, i64 k, Row& row,
                                    T (&sums)[Unroll]) {
    if constexpr (OneTile) {
      add_tile(arguments, round, 0, static_cast<int>(k), row, sums);
    } else {
#pragma unroll 1
      for (i64 start = 0; start < k; start += Tile::tile)
        add_tile(arguments, round, start, k - start < Tile::tile ? static_cast<int>(k - start) : Tile::tile,
                 row, sums);
    }
  }

  static KILN_DEVICE void walk(const Arguments& arguments, i64 first, T alpha, T beta) {
    const i64 k = equals(alpha, 0) ? 0 : arguments.k;
    const i64 entries_to_end = arguments.pattern.entries - first;
    const int entries =
        entries_to_end < entries_per_group ? static_cast<int>(entries_to_end) : entries_per_group;
    Row row;
    row.index = Position<Index>::none;
    Round next = Round::at(arguments.pattern, first, entries);
#pragma unroll 1
    for (int step = 0; step < Walk; ++step, first += Unroll) {
      Round round = next;
      const unsigned real = round.resolve(arguments.pattern);
      // Fetched a round ahead, so that their latency hides behind this round's loads.
      if (step + 1 < Walk) next = Round::at(arguments.pattern, first + Unroll, entries - (step + 1) * Unroll);

      T sums[Unroll] = {};
      add_tiles(arguments, round, k, row, sums);
      Group::sum_each(sums, [&](int u, T sum) {
        if (((real >> u) & 1U) == 0) return;
        T& value = static_cast<T*>(arguments.values)[first + u];
        T result{};
        if (!equals(beta, 0)) result = multiply_add(beta, value, result);
        if (k > 0) result = multiply_add(alpha, conjugate_if(arguments.conjugate_sum, sum), result);
        value = result;
      });
    }
  }

  static KILN_DEVICE void run(const Arguments& arguments) {
    const T alpha = read_scalar<T>(arguments.alpha);
    const T beta = read_scalar<T>(arguments.beta);
    if (equals(alpha, 0) && equals(beta, 1)) return;
#pragma unroll 1
    for (i64 start = i64{blockIdx.x} * entries_per_block; start < arguments.pattern.entries;
         start += i64{gridDim.x} * entries_per_block)
      walk(arguments, start + Group::index_in_block() * entries_per_group, alpha, beta);
  }
};

}  // namespace kiln::sddmm_kernels
