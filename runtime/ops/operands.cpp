#include "runtime/ops/operands.hpp"

#include <algorithm>
#include <cstring>

#include "runtime/support/error.hpp"

namespace kiln {
namespace {

void check_layout(const untyped::Dense& matrix, const char* name) {
  element_type(matrix.type);
  check_enumerator(matrix.order, kiln_order_column, "kiln_order");
  check_shape(matrix.rows, matrix.columns, name);
  const std::int64_t least = matrix.order == kiln_order_row ? matrix.columns : matrix.rows;
  if (matrix.leading_dimension < least)
    fail(kiln_status_invalid_size, "the leading dimension of {} is {}, but must be at least {}", name,
         matrix.leading_dimension, least);
  const std::int64_t lines = matrix.order == kiln_order_row ? matrix.rows : matrix.columns;
  if (least > 0 && is_too_many(matrix.leading_dimension, lines))
    fail(kiln_status_invalid_size, "the leading dimension of {} is {}, but it may span at most 2^56 elements",
         name, matrix.leading_dimension);
}

}  // namespace

std::vector<std::string> element_type_names(std::size_t count) {
  std::vector<std::string> names(count);
  for (std::size_t i = 0; i < count; ++i) names[i] = element_types[i].name;
  return names;
}

const ElementType& element_type(kiln_datatype datatype) {
  for (const ElementType& type : element_types)
    if (type.datatype == datatype) return type;
  fail(kiln_status_invalid_value, "{} is not a kiln_datatype", std::to_underlying(datatype));
}

/// A misaligned access would take down the whole context, so it is refused here.
void check_array(const void* pointer, bool is_empty, int alignment, const char* role, const char* name) {
  if (is_empty) return;
  if (!pointer) fail(kiln_status_invalid_pointer, "the {} of {} are null", role, name);
  if ((reinterpret_cast<std::uintptr_t>(pointer) & static_cast<std::uintptr_t>(alignment - 1)) != 0)
    fail(kiln_status_invalid_pointer, "the {} of {} are at {}, which is not aligned to {} bytes", role, name,
         pointer, alignment);
}

void check_operation(kiln_operation operation, const char* name) {
  if (operation < kiln_operation_none || operation > kiln_operation_conjugate_transpose)
    fail(kiln_status_invalid_value, "{} is {}, which is not a kiln_operation", name,
         std::to_underlying(operation));
}

void check_shape(std::int64_t rows, std::int64_t columns, const char* name) {
  if (rows < 0 || columns < 0)
    fail(kiln_status_invalid_size, "{} is {} x {}, a negative size", name, rows, columns);
}

void check_indexing(kiln_indextype type, kiln_index_base base) {
  if (type != kiln_indextype_i32 && type != kiln_indextype_i64)
    fail(kiln_status_invalid_value, "{} is not a kiln_indextype", std::to_underlying(type));
  check_enumerator(base, kiln_index_base_one, "kiln_index_base");
}

void check_batches(std::int64_t count, std::int64_t stride, const char* name) {
  if (count < 1) fail(kiln_status_invalid_value, "{} has {} batches, but needs at least 1", name, count);
  if (stride < 0) fail(kiln_status_invalid_value, "{} has a negative batch stride, {}", name, stride);
  if (is_too_many(stride, count))
    fail(kiln_status_invalid_size, "{} has {} batches at a stride of {}, but may span at most 2^56 elements",
         name, count, stride);
}

void check_dense_shape(const untyped::Dense& matrix, const char* name) {
  check_layout(matrix, name);
  if (matrix.batches != 1)
    fail(kiln_status_not_implemented, "{} has {} batches, but this operation takes 1", name, matrix.batches);
}

void check_dense_values(const untyped::Dense& matrix, const char* name) {
  check_array(matrix.values, matrix.rows == 0 || matrix.columns == 0, element_type(matrix.type).alignment(),
              "values", name);
}

void check_dense_batch(const untyped::Dense& matrix, const char* name) {
  check_layout(matrix, name);
  check_batches(matrix.batches, matrix.batch_stride, name);
  check_dense_values(matrix, name);
}

void check_bsr_shape(const untyped::Bsr& matrix, const char* name) {
  constexpr std::int64_t most_block_rows = INT64_MAX / largest_block;
  element_type(matrix.type);
  check_indexing(matrix.index_type, matrix.base);
  check_enumerator(matrix.direction, kiln_direction_column, "kiln_direction");
  if (std::min({matrix.block_rows, matrix.block_columns, matrix.blocks}) < 0 ||
      std::max(matrix.block_rows, matrix.block_columns) > most_block_rows)
    fail(kiln_status_invalid_size, "{} has {} of {} x {} blocks, but sizes must be from 0 to 2^48 - 1", name,
         matrix.blocks, matrix.block_rows, matrix.block_columns);
  if (matrix.block_dim < 1 || matrix.block_dim > largest_block)
    fail(kiln_status_invalid_size, "the block dimension of {} is {}, but must be from 1 to {}", name,
         matrix.block_dim, largest_block);
}

void check_bsr_arrays(const untyped::Bsr& matrix, const char* name) {
  const int index_alignment = index_bytes(matrix.index_type);
  check_array(matrix.row_offsets, matrix.block_rows == 0, index_alignment, "row offsets", name);
  check_array(matrix.column_indices, matrix.blocks == 0, index_alignment, "column indices", name);
  check_array(matrix.values, matrix.blocks == 0, element_type(matrix.type).alignment(), "values", name);
}

ScalarArgument scalar_argument(untyped::Scalar scalar, const ElementType& type, const char* name) {
  require_pointer(scalar.pointer, name);
  ScalarArgument argument{};
  if (scalar.on_device) {
    check_array(scalar.pointer, false, type.alignment(), "bytes", name);
    argument.pointer = scalar.pointer;
  } else {
    std::memcpy(argument.bytes, scalar.pointer, static_cast<std::size_t>(type.bytes));
  }
  return argument;
}

}  // namespace kiln
