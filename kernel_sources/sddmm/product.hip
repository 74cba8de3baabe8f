// SDDMM by entries: a group of lanes shares each dot product and walks along consecutive entries.
#pragma once

#include "common/lanes.hip"
#include "sddmm/coo.hip"

namespace kiln::sddmm_kernels {

/// One lane's share of a tile of k: `Steps` packs, interleaved with those of the group's other lanes.
template <class T, int Lanes, int Vector, int Steps, int Alignment>
struct Fragment {
  using Element = T;
  using Group = LaneGroup<Lanes>;
  static constexpr int lanes = Lanes;
  static constexpr int tile = Lanes * Vector * Steps;

  Pack<T, Vector, Alignment> packs[Steps];

  /// Elements from `start + length` on read as zero. `length` is a multiple of `Vector`.
  template <bool Contiguous>
  static KILN_DEVICE Fragment load(const Vectors& vectors, i64 index, i64 start, int length) {
    const auto* values = static_cast<const T*>(vectors.values);
    Fragment fragment{};
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
      const int offset = (step * Lanes + Group::lane()) * Vector;
      if (offset >= length) continue;
      if constexpr (Contiguous) {
        fragment.packs[step] = *reinterpret_cast<const Pack<T, Vector, Alignment>*>(
            values + index * vectors.stride + start + offset);
      } else {
#pragma unroll
        for (int i = 0; i < Vector; ++i)
          fragment.packs[step].elements[i] = values[(start + offset + i) * vectors.stride + index];
      }
    }
    return fragment;
  }

  KILN_DEVICE T dot(bool conjugate, const Fragment& other) const {
    T sum{};
#pragma unroll
    for (int step = 0; step < Steps; ++step) {
#pragma unroll
      for (int i = 0; i < Vector; ++i)
        sum = multiply_add(conjugate_if(conjugate, packs[step].elements[i]), other.packs[step].elements[i],
                           sum);
    }
    return sum;
  }
};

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

    static KILN_DEVICE Round at(const CooPattern& pattern, i64 first) {
      Round round;
#pragma unroll
      for (int u = 0; u < Unroll; ++u) round.positions[u] = Position<Index>::of(pattern, first + u);
      return round;
    }

    /// Makes the indices zero-based and returns a bit for each real entry. Padding is pointed at
    /// vector 0, so that the loads need no branch.
    KILN_DEVICE unsigned resolve(const CooPattern& pattern) {
      unsigned real = 0;
#pragma unroll
      for (int u = 0; u < Unroll; ++u) {
        Position<Index>& position = positions[u];
        const bool inside = position.is_inside(pattern);
        real |= static_cast<unsigned>(inside) << u;
        position.row = inside ? position.row - pattern.base : 0;
        position.column = inside ? position.column - pattern.base : 0;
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
      columns[u] = Tile::template load<ContiguousB>(arguments.b, round.positions[u].column, start, length);
#pragma unroll
    for (int u = 0; u < Unroll; ++u) {
      if (!KeepRow || round.positions[u].row != row.index) {
        row.index = round.positions[u].row;
        row.fragment = Tile::template load<ContiguousA>(arguments.a, row.index, start, length);
      }
      const T part = row.fragment.dot(arguments.conjugate_a, columns[u]);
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
    Row row{-1, {}};
    Round next = Round::at(arguments.pattern, first);
#pragma unroll 1
    for (int step = 0; step < Walk; ++step, first += Unroll) {
      Round round = next;
      const unsigned real = round.resolve(arguments.pattern);
      // Fetched a round ahead, so that their latency hides behind this round's loads.
      if (step + 1 < Walk) next = Round::at(arguments.pattern, first + Unroll);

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
