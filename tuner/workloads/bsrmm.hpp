#pragma once

#include "tuner/workloads/blocks.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::tuner {

/// B and C have no padding.
struct BsrmmOperands : BlockMatrix {
  static constexpr double alpha = 1.5;

  untyped::Dense b;
  untyped::Dense c;
  double beta;
};

/// For the vendor's routines, which run on the same operands. Null for another operation's workload.
const BsrmmOperands* bsrmm_operands(const Workload& workload);

const WorkloadFamily& bsrmm_family();

}  // namespace kiln::tuner
