#pragma once

#include "tuner/patterns/pattern.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::tuner {

/// A is rows x k and B is k x columns, neither transposed.
struct SddmmOperands {
  static constexpr double alpha = 1.5;

  /// An entry for each of the values of a batch of C.
  std::shared_ptr<const Pattern> pattern;
  untyped::Dense a;
  untyped::Dense b;
  untyped::Sparse c;
  double beta;
};

/// For the vendor's routines, which run on the same operands. Null for another operation's workload.
const SddmmOperands* sddmm_operands(const Workload& workload);

const WorkloadFamily& sddmm_family();

}  // namespace kiln::tuner
