#pragma once

#include "runtime/ops/bsrsm.hpp"

namespace kiln::ops::bsrsm {

using bsrsm_kernels::Exchange;

std::vector<Tunable> tunables();

/// A config by name, in the order of `tunables()`.
struct Knobs {
  /// The side of the tiles into which blocks are cut.
  int tile = 1;
  /// Lanes of a team that take different tiles, and that take different columns.
  int split = 1;
  int column_lanes = 1;
  /// A lane's columns, and its tiles in a round.
  int columns = 1;
  int unroll = 1;
  int threads = 128;
  /// An `Exchange`.
  int exchange = 0;
  /// How far before its turn a row starts to poll all that it needs, in pairs of levels. With 0 it always
  /// does.
  int lead = 0;
  /// Nanoseconds between the polls before that.
  int back_off = 0;
  /// The most waves on a compute unit.
  int resident = 64;
};

/// What follows from a config for a problem.
class Tiling {
 public:
  Tiling(const Problem& problem, const Knobs& knobs, const Architecture& architecture)
      : problem_(problem), knobs_(knobs), architecture_(architecture) {}

  /// Whether it fits, and has a chance of winning.
  bool is_legal() const;
  /// True also for any larger values of the knobs after `tile`.
  bool is_too_large() const;

  /// The solve, then the reset if there is a board in global memory.
  std::vector<KernelSource> kernels() const;

  Exchange exchange() const { return static_cast<Exchange>(knobs_.exchange); }
  int strips() const;
  /// The most that a strip has beside its diagonal one.
  std::int64_t tiles_in_row() const { return (problem_[trait::longest_row] + 1) * strips() - 1; }
  int teams_per_wave() const { return architecture_.wave_size / (knobs_.split * knobs_.column_lanes); }
  int waves() const { return knobs_.threads / architecture_.wave_size; }
  int group_columns() const { return knobs_.column_lanes * knobs_.columns; }
  /// What the board holds for one strip and one group of columns.
  int slot_bytes() const { return knobs_.tile * group_columns() * type().bytes; }
  /// An estimate, of 32 bits each.
  int registers() const;

 private:
  const ElementType& type() const { return element_type_at(problem_[trait::type]); }
  int dim() const { return static_cast<int>(problem_[trait::block]); }
  std::int64_t most_shared_bytes() const;

  const Problem& problem_;
  Knobs knobs_;
  const Architecture& architecture_;
};

}  // namespace kiln::ops::bsrsm
