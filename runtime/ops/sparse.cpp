#include "runtime/ops/sparse.hpp"

#include "runtime/support/error.hpp"

namespace kiln {
namespace {

void check_sizes(const untyped::Sparse& matrix, const char* name) {
  check_shape(matrix.rows, matrix.columns, name);
  const bool is_ell = matrix.format == kiln_format_ell;
  if (matrix.entries < 0)
    fail(kiln_status_invalid_size, "{} has {} entries{}, a negative size", name, matrix.entries,
         is_ell ? " a row" : "");
  if (is_ell && matrix.entries > INT32_MAX)
    fail(kiln_status_invalid_size, "{} has {} entries a row, but the limit is 2^31 - 1", name,
         matrix.entries);
  if (is_too_many(matrix.entries, is_ell ? matrix.rows : 1) ||
      is_too_many(stored_entries(matrix), matrix.batches))
    fail(kiln_status_invalid_size, "{} has more than 2^56 entries", name);
  if (!is_ell && !has_offsets(matrix.format)) return;
  const std::int64_t lines = matrix.format == kiln_format_csc ? matrix.columns : matrix.rows;
  if (lines >= reach_of(matrix.index_type, matrix.base))
    fail(kiln_status_invalid_size, "{} is {} x {}, which needs wider indices", name, matrix.rows,
         matrix.columns);
  if (!is_ell && matrix.entries >= reach_of(matrix.outer_type, matrix.base))
    fail(kiln_status_invalid_size, "{} has {} entries, which need wider offsets", name, matrix.entries);
}

}  // namespace

void check_sparse(const untyped::Sparse& matrix, const char* name) {
  const ElementType& type = element_type(matrix.type);
  check_enumerator(matrix.format, kiln_format_ell, "kiln_format");
  check_indexing(matrix.index_type, matrix.base);
  check_indexing(matrix.outer_type, matrix.base);
  if (index_bytes(matrix.outer_type) < index_bytes(matrix.index_type))
    fail(kiln_status_not_implemented,
         "{} has i32 offsets and i64 indices, but offsets must be at least as wide", name);
  const untyped::SparseStrides& strides = matrix.batch_strides;
  for (const std::int64_t stride : {strides.values, strides.indices, strides.offsets})
    check_batches(matrix.batches, stride, name);
  check_sizes(matrix, name);

  const bool is_empty = stored_entries(matrix) == 0;
  if (matrix.format == kiln_format_coo || has_offsets(matrix.format))
    check_array(matrix.outer, is_empty, index_bytes(matrix.outer_type),
                has_offsets(matrix.format) ? "offsets" : "row indices", name);
  check_array(matrix.indices, is_empty, index_bytes(matrix.index_type),
              matrix.format == kiln_format_coo ? "column indices" : "indices", name);
  check_array(matrix.values, is_empty, type.alignment(), "values", name);
}

}  // namespace kiln
