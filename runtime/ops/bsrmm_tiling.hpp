#pragma once

#include "runtime/ops/bsrmm.hpp"
#include "runtime/ops/packer.hpp"

namespace kiln::ops::bsrmm {

/// Lanes that share k in a matrix instruction.
constexpr int matrix_k_lanes = 4;

std::vector<Tunable> tunables();

/// Whether B and C are stored by columns, and A uses B often enough to pay for copying it to rows.
bool suits_packing(const Problem& problem);

/// Whether C has too few elements to fill the GPU with tiles of the usual size.
bool has_few_outputs(const Problem& problem, const Architecture& architecture);

/// A config by name, in the order of `tunables()`.
struct Knobs {
  /// Whether to use matrix instructions, which fix the lanes' roles: `column_lanes` and `split` are then 1.
  int matrix = 0;
  /// Whether B is first copied from columns to rows.
  int pack = 0;
  /// Of copies to shared memory. With 0 operands go straight to registers, and with 1 a round ahead of their
  /// use.
  int stages = 0;
  int threads = 128;
  /// The most of a block's rows that a lane takes, and its columns of C.
  int rows = 1;
  int columns = 1;
  /// Lanes of a team, and teams of a thread block, that take different columns.
  int column_lanes = 1;
  int column_teams = 1;
  /// Lanes of a team that take different values of k.
  int split = 1;
  /// The most consecutive values of k that a lane takes, and how many such pieces at a time.
  int vector = 1;
  int unroll = 1;
  int rows_first = 0;

  /// Whether some of them cannot go together, whatever those are that still have their first values.
  bool clash(const Problem& problem, const Architecture& architecture) const;
};

/// What follows from a config for a problem.
class Tiling {
 public:
  Tiling(const Problem& problem, const Knobs& knobs, const Architecture& architecture);

  /// Whether it gives a kernel that no other config does, and that has a chance of winning.
  static bool is_legal(const Problem& problem, const Knobs& knobs, const Architecture& architecture);

  /// The product, then the packer if B is packed.
  std::vector<KernelSource> kernels() const;

  /// What a launch must ask for.
  int shared_bytes() const;
  /// A strip is the rows of a block row that one tile covers.
  int strips_per_row() const { return strips_per_row_; }
  int strips_per_block() const { return is_staged() ? 1 : teams() / knobs_.column_teams; }
  int columns_per_block() const { return team_columns() * knobs_.column_teams; }
  /// The values of k that a team takes at a time.
  int round_length() const { return k_lanes_ * depth_ * knobs_.unroll; }

 private:
  struct Panel {
    int pitch;
    int bytes;
  };

  bool is_staged() const { return knobs_.stages > 1; }
  bool b_by_rows() const { return knobs_.pack != 0 || problem_[trait::b] == kiln_order_row; }
  int b_alignment() const;
  int team_lanes() const { return knobs_.matrix != 0 ? wave_size_ : k_lanes_ * row_lanes_ * column_lanes_; }
  int teams() const { return knobs_.threads / team_lanes(); }
  int team_columns() const { return column_lanes_ * knobs_.columns; }
  int registers() const;
  Panel panel(bool along_k, int lines) const;
  Panel a_panel() const;
  Panel b_panel() const;

  KernelSource product_source() const;

  bool is_distinct() const;
  bool suits_columns() const;
  bool suits_direct() const;
  bool suits_staged() const;

  const Problem& problem_;
  const ElementType& type_;
  Knobs knobs_;
  const Architecture& architecture_;
  int wave_size_ = architecture_.wave_size;
  int dim_;
  int k_lanes_;
  int column_lanes_;
  int row_lanes_;
  /// Waves of a staged thread block that take different rows.
  int row_teams_;
  int strips_per_row_;
  int lane_rows_;
  int depth_;
};

}  // namespace kiln::ops::bsrmm
