#pragma once

#include "runtime/ops/reduce.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::tuner {

/// The vectors lie one after the other, also where pointers name them.
struct ReduceOperands {
  untyped::Reduction reduction;
  untyped::Vectors x;
  untyped::Vectors y;
  untyped::Results results;

  ops::reduce::Call call() const { return {reduction, x, y, results}; }
};

/// For the vendor's routines, which run on the same operands. Null for another operation's workload.
const ReduceOperands* reduce_operands(const Workload& workload);

const WorkloadFamily& reduce_family(untyped::Reduction reduction);

}  // namespace kiln::tuner
