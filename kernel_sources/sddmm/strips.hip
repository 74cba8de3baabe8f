// The dot products of a wave's entries by matrix instructions. A few rows make a strip, which is multiplied
// as a dense matrix by the columns that any of them uses. So a column that they share is loaded once.
#pragma once

#include "common/matrix_tile.hip"
#include "sddmm/fragment.hip"

namespace kiln::sddmm_kernels {

/// It has the interface of Dots. A lane has `PerLane` entries, and `Unroll` instructions' columns in flight.
template <class Index, class Read, int Waves, int Unroll, int PerLane>
class Strips {
 public:
  using Element = typename Read::Element;
  using Sum = Compute<Element>;
  enum : int { waves = Waves };
  enum : int { per_lane = PerLane };
  enum : int { per_wave = PerLane * wave_size };

  static KILN_DEVICE void multiply(const ProductArguments& arguments, i64 batch, int /*count*/,
                                   const Position<Index> (&entries)[PerLane], Sum (&sums)[PerLane]) {
    __shared__ Board boards[Waves];
    Board& board = boards[LaneGroup<wave_size>::index_in_block()];
    Run runs[PerLane];
    unsigned cells[PerLane];
    const unsigned run_count = list_rows(entries, board, runs);
    list_columns(entries, runs, run_count, board, cells);
    Read::template for_each_tile<Matrix::k_lanes>(arguments, batch, Matrix::k_lane(), [&](const Tile& tile) {
#pragma unroll 1
      for (unsigned strip = 0; strip * height < run_count; ++strip) {
        Fragment rows[row_tiles];
#pragma unroll
        for (int i = 0; i < row_tiles; ++i)
          tile.a.load(
              board.rows[least(strip * height + i * Matrix::positions + Matrix::position(), run_count - 1)],
              rows[i]);
        const unsigned end = board.strip_starts[strip + 1];
#pragma unroll 1
        for (unsigned first = board.strip_starts[strip]; first < end; first += window) {
          const unsigned columns = least<unsigned>(end - first, window);
          fill_window(tile, rows, board.columns + first, columns, board.products);
          sync_wave();
#pragma unroll
          for (int i = 0; i < PerLane; ++i)
            if (cells[i] - first * pitch < columns * pitch)
              sums[i] += board.products[cells[i] - first * pitch];
          sync_wave();
        }
      }
    });
  }

 private:
  using Matrix = MatrixTile<Element>;
  using Fragment = typename Read::Fragment;
  using Tile = typename Read::template Tile<Matrix::k_lanes>;
  static_assert(Read::depth % Matrix::depth == 0, "a fragment must fill whole instructions");

  /// The wide side of an instruction goes to the rows where arithmetic is cheap, and else to the columns.
  enum : int { row_tiles = sizeof(Element) == 2 ? 2 : 1 };
  enum : int { column_tiles = 2 / row_tiles };
  enum : unsigned { height = row_tiles * Matrix::positions };
  enum : unsigned { width = column_tiles * Matrix::positions };
  enum : unsigned { window = strip_window };
  /// Parts the columns of a window, so that lanes store to different banks.
  enum : unsigned { pitch = height + (row_tiles == 2 ? 4 : 0) };
  static_assert(window % (Unroll * width) == 0, "a window must hold whole rounds");
  enum : unsigned { buckets = per_wave > 256 ? 1024 : 512 };

  /// Consecutive entries in one row, as one of them sees it.
  struct Run {
    unsigned number;
    bool is_first;
  };

  struct alignas(16) Board {
    union {
      /// For each hash of a strip and a column: first the earliest entry that has it, then that one's column.
      u32 owners[buckets];
      Sum products[window * pitch];
    };
    /// First those of the entries. Then one for each run of entries in a row, and each strip's distinct
    /// columns.
    Index rows[per_wave];
    Index columns[per_wave];
    u16 strip_starts[per_wave / height + 2];
  };

  /// Returns how many runs there are.
  static KILN_DEVICE unsigned list_rows(const Position<Index> (&entries)[PerLane], Board& board,
                                        Run (&runs)[PerLane]) {
#pragma unroll
    for (int i = 0; i < PerLane; ++i) board.rows[slot(i)] = entries[i].row;
    sync_wave();
#pragma unroll
    for (int i = 0; i < PerLane; ++i)
      runs[i].is_first = slot(i) == 0 || board.rows[slot(i) - 1] != entries[i].row;
    sync_wave();
    unsigned count = 0;
#pragma unroll
    for (int i = 0; i < PerLane; ++i) {
      runs[i].number = number_lanes(runs[i].is_first, count) - (runs[i].is_first ? 0 : 1);
      if (runs[i].is_first) board.rows[runs[i].number] = entries[i].row;
    }
    return count;
  }

  /// A column has another bucket in each strip. Neighbouring columns never collide.
  static KILN_DEVICE unsigned bucket_of(Index column, Run run) {
    return static_cast<unsigned>(column + column / buckets * 347 + run.number / height * 149) % buckets;
  }

  /// Gives each entry its place among the products of all strips. A column that loses its bucket to another
  /// is listed once for each of its entries.
  static KILN_DEVICE void list_columns(const Position<Index> (&entries)[PerLane], const Run (&runs)[PerLane],
                                       unsigned run_count, Board& board, unsigned (&cells)[PerLane]) {
    unsigned owners[PerLane];
#pragma unroll
    for (int i = 0; i < PerLane; ++i) board.columns[slot(i)] = entries[i].column;
#pragma unroll
    for (int i = 0; i < int{buckets} / 4 / wave_size; ++i)
      reinterpret_cast<Pack<u32, 4>*>(board.owners)[slot(i)] = {{~0U, ~0U, ~0U, ~0U}};
    sync_wave();
#pragma unroll
    for (int i = 0; i < PerLane; ++i)
      atomicMin(&board.owners[bucket_of(entries[i].column, runs[i])], static_cast<u32>(slot(i)));
    sync_wave();
    bool is_listed[PerLane];
#pragma unroll
    for (int i = 0; i < PerLane; ++i) {
      owners[i] = board.owners[bucket_of(entries[i].column, runs[i])];
      is_listed[i] = owners[i] == static_cast<u32>(slot(i)) || board.columns[owners[i]] != entries[i].column;
    }
    sync_wave();
    unsigned count = 0;
#pragma unroll
    for (int i = 0; i < PerLane; ++i) {
      cells[i] = number_lanes(is_listed[i], count);
      if (is_listed[i]) board.columns[cells[i]] = entries[i].column;
      if (owners[i] == static_cast<u32>(slot(i)))
        board.owners[bucket_of(entries[i].column, runs[i])] = cells[i];
      if (runs[i].is_first && runs[i].number % height == 0)
        board.strip_starts[runs[i].number / height] = static_cast<u16>(cells[i]);
    }
    if (slot(0) == 0) board.strip_starts[(run_count - 1) / height + 1] = static_cast<u16>(count);
    sync_wave();
#pragma unroll
    for (int i = 0; i < PerLane; ++i) {
      if (!is_listed[i]) cells[i] = board.owners[bucket_of(entries[i].column, runs[i])];
      cells[i] = cells[i] * pitch + runs[i].number % height;
    }
    sync_wave();
  }

  static KILN_DEVICE void fill_window(const Tile& tile, const Fragment (&rows)[row_tiles],
                                      const Index* indices, unsigned count, Sum* products) {
    Fragment columns[Unroll][column_tiles];
#pragma unroll 1
    for (unsigned first = 0; first < count; first += Unroll * width) {
#pragma unroll
      for (int i = 0; i < Unroll * column_tiles; ++i)
        tile.b.load(indices[least(first + i * Matrix::positions + Matrix::position(), count - 1)],
                    columns[i / column_tiles][i % column_tiles]);
      issue_loads();
      Sum sums[Unroll][2][Matrix::held]{};
#pragma unroll
      for (int at = 0; at < Read::depth; at += Matrix::depth) {
#pragma unroll
        for (int u = 0; u < Unroll; ++u) {
          if constexpr (row_tiles == 2) {
            multiply_add(rows, columns[u][0], at, sums[u]);
          } else {
            multiply_add(columns[u], rows[0], at, sums[u]);
          }
        }
      }
#pragma unroll
      for (int i = 0; i < Unroll * 2 * Matrix::held; ++i) {
        const int u = i / Matrix::held / 2;
        const int left = i / Matrix::held % 2 * Matrix::positions + Matrix::position();
        const int right = Matrix::k_lane() * Matrix::held + i % Matrix::held;
        products[(first + u * width + (row_tiles == 2 ? right : left)) * pitch +
                 (row_tiles == 2 ? left : right)] = sums[u][i / Matrix::held % 2][i % Matrix::held];
      }
    }
  }

  static KILN_DEVICE void multiply_add(const Fragment (&wide)[2], const Fragment& narrow, int at,
                                       Sum (&sums)[2][Matrix::held]) {
    Element left[2][Matrix::depth];
    Element right[Matrix::depth];
#pragma unroll
    for (int i = 0; i < Matrix::depth; ++i) {
      left[0][i] = wide[0][at + i];
      left[1][i] = wide[1][at + i];
      right[i] = narrow[at + i];
    }
    Matrix::multiply_add(left, right, sums);
  }
};

}  // namespace kiln::sddmm_kernels
