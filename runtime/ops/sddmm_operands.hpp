// A call's operands as the kernels see them.
#pragma once

#include <kiln/views.hpp>

#include "runtime/ops/sddmm.hpp"
#include "runtime/ops/sparse.hpp"
#include "sddmm/arguments.hpp"

namespace kiln::ops::sddmm {

/// The rows of op(A) or the columns of op(B), as the rows of a matrix.
struct Vectors {
  untyped::Dense matrix;
  bool is_conjugated;

  std::int64_t count() const { return matrix.rows; }
  std::int64_t k() const { return matrix.columns; }
  Layout layout() const { return matrix.order == kiln_order_row ? contiguous : strided; }
};

inline Vectors rows_of(const untyped::Dense& matrix, kiln_operation operation) {
  const DenseView<void> view{matrix};
  return {(operation == kiln_operation_none ? view : transposed(view)).matrix,
          operation == kiln_operation_conjugate_transpose};
}

inline Vectors columns_of(const untyped::Dense& matrix, kiln_operation operation) {
  return rows_of(transposed(DenseView<void>{matrix}).matrix, operation);
}

/// Those that the pattern's rows and columns select. For CSC they change places.
inline std::array<Vectors, 2> vectors_of(const untyped::Sddmm& call) {
  std::array vectors{rows_of(call.a, call.op_a), columns_of(call.b, call.op_b)};
  if (call.c.format == kiln_format_csc) std::swap(vectors[0], vectors[1]);
  return vectors;
}

/// Has only the traits that a pattern decides on its own: `format` and `index`.
inline Problem format_problem(const untyped::Sparse& c) {
  constexpr std::array formats{coo, coo_aos, csr, csr, ell};
  const IndexWidths unless_mixed = c.index_type == kiln_indextype_i64 ? wide : narrow;
  return {&operation(),
          {formats[static_cast<std::size_t>(c.format)],
           c.outer_type != c.index_type ? wide_offsets : unless_mixed}};
}

inline sddmm_kernels::Pattern pattern_of(const untyped::Sparse& c) {
  const std::int64_t reach = reach_of(c.index_type, c.base);
  const std::int64_t bytes = index_bytes(c.index_type);
  sddmm_kernels::Pattern pattern{.row_indices = {c.outer, c.batch_strides.indices * bytes},
                                 .column_indices = {c.indices, c.batch_strides.indices * bytes},
                                 .rows = std::min(c.rows, reach),
                                 .columns = std::min(c.columns, reach),
                                 .entries = stored_entries(c),
                                 .width = c.format == kiln_format_ell ? static_cast<int>(c.entries) : 0,
                                 .base = c.base};
  if (has_offsets(c.format))
    pattern.row_indices.batch_stride = c.batch_strides.offsets * index_bytes(c.outer_type);
  if (c.format == kiln_format_csc) std::swap(pattern.rows, pattern.columns);
  if (c.format == kiln_format_coo_aos) {
    pattern.row_indices = {c.indices, 2 * c.batch_strides.indices * bytes};
    pattern.column_indices = {static_cast<const std::byte*>(c.indices) + bytes,
                              pattern.row_indices.batch_stride};
  }
  return pattern;
}

}  // namespace kiln::ops::sddmm
