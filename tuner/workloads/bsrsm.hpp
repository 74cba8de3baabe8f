#pragma once

#include "tuner/workloads/blocks.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::tuner {

/// A has both triangles and every diagonal block. B and X have one order and no padding, and may be the same.
struct BsrsmOperands : BlockMatrix {
  static constexpr double alpha = 1.5;

  kiln_fill_mode fill;
  kiln_diag_type diagonal;
  kiln_operation operation;
  untyped::Dense b;
  untyped::Dense x;

  untyped::Triangle triangle() const { return {a, fill, diagonal, operation}; }
  /// For blocks and for elements of A alike. The diagonal belongs to it.
  bool is_in_triangle(std::int64_t row, std::int64_t column) const {
    return fill == kiln_fill_mode_lower ? column <= row : column >= row;
  }
};

/// For the vendor's routines, which run on the same operands. Null for another operation's workload.
const BsrsmOperands* bsrsm_operands(const Workload& workload);

const WorkloadFamily& bsrsm_family();

}  // namespace kiln::tuner
