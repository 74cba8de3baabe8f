#pragma once

#include "runtime/ops/reduce.hpp"

namespace kiln::ops::reduce {

std::vector<Tunable> tunables();

/// A config by name, in the order of `tunables()`.
struct Knobs {
  int threads = 256;
  /// That share a vector: part of a wave, or all threads.
  int lanes = 256;
  /// Consecutive elements in one access, and a lane's accesses to a vector at a time.
  int width = 1;
  int unroll = 1;
  /// That a lane works on at a time.
  int vectors = 1;
  /// Thread blocks for each compute unit that long vectors are split to fill. With 0 none is split.
  int grid = 0;

  /// The elements of a vector that its lanes load at a time.
  int span() const { return lanes * width * unroll; }
  bool can_split() const { return lanes == threads && vectors == 1; }
};

/// Whether the config gives a kernel and a launch that no other does, and has a chance of winning.
bool is_legal(Reduction reduction, const Problem& problem, const Knobs& knobs,
              const Architecture& architecture);
Knobs default_knobs(Reduction reduction, const Problem& problem, const Architecture& architecture);
KernelSource kernel_for(Reduction reduction, const Problem& problem, const Knobs& knobs);

}  // namespace kiln::ops::reduce
