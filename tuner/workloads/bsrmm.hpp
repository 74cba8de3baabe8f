#pragma once

#include "tuner/patterns/pattern.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::tuner {

/// Each entry of the pattern is a block of A, in the order of A's arrays. B and C have no padding.
struct BsrmmOperands {
  static constexpr double alpha = 1.5;

  std::shared_ptr<const Pattern> pattern;
  untyped::Bsr a;
  untyped::Dense b;
  untyped::Dense c;
  double beta;

  /// Where A's values hold an element of a block.
  std::int64_t place_in_a(std::int64_t block, std::int64_t row, std::int64_t column) const {
    if (a.direction == kiln_direction_column) std::swap(row, column);
    return (block * a.block_dim + row) * a.block_dim + column;
  }
};

/// For the vendor's routines, which run on the same operands. Null for another operation's workload.
const BsrmmOperands* bsrmm_operands(const Workload& workload);

const WorkloadFamily& bsrmm_family();

}  // namespace kiln::tuner
