// What the operations share: facts about types, and checks of operands.
#pragma once

#include <algorithm>
#include <array>
#include <kiln/untyped.hpp>
#include <string>
#include <tuple>
#include <vector>

#include "common/scalar_argument.hpp"
#include "runtime/engine/problem.hpp"

namespace kiln {

struct ElementType {
  kiln_datatype datatype;
  /// In problems, kernels and commands alike.
  const char* name;
  int bytes;
  bool is_complex;

  int alignment() const { return is_complex ? bytes / 2 : bytes; }
  bool is_16_bit() const { return bytes == 2; }
  bool is_double_precision() const { return alignment() == sizeof(double); }
  /// Of alpha, beta and sums.
  const ElementType& compute() const;
  /// Of a part of a complex number, or else this.
  const ElementType& real() const;
  /// In `element_types`, which is how a problem holds it.
  std::int64_t position() const;
};

inline constexpr std::array<ElementType, 6> element_types{{{kiln_datatype_f32_r, "f32", 4, false},
                                                           {kiln_datatype_f64_r, "f64", 8, false},
                                                           {kiln_datatype_f32_c, "c32", 8, true},
                                                           {kiln_datatype_f64_c, "c64", 16, true},
                                                           {kiln_datatype_f16_r, "f16", 2, false},
                                                           {kiln_datatype_bf16_r, "bf16", 2, false}}};

/// The types that are not only stored but computed in come first.
constexpr std::size_t compute_type_count = 4;

inline const ElementType& ElementType::compute() const { return is_16_bit() ? element_types[0] : *this; }
inline const ElementType& ElementType::real() const {
  return is_complex ? element_types[is_double_precision() ? 1 : 0] : *this;
}
inline std::int64_t ElementType::position() const { return this - element_types.data(); }
inline const ElementType& element_type_at(std::int64_t position) {
  return element_types[static_cast<std::size_t>(position)];
}

std::vector<std::string> element_type_names(std::size_t count = element_types.size());

/// In bytes.
constexpr int widest_access = 16;
constexpr Buckets alignments{2, widest_access, 1};
/// Kernels address within a block in 32 bits.
constexpr std::int64_t largest_block = 1 << 15;

/// Whether so many runs of elements exceed 2^56. That is far beyond any memory, and counts of bytes still
/// fit.
inline bool is_too_many(std::int64_t length, std::int64_t runs) {
  return static_cast<double>(length) * static_cast<double>(runs) > 0x1p56;
}

// Each of these throws the status that the contract gives, naming the operand.
const ElementType& element_type(kiln_datatype datatype);
void check_array(const void* pointer, bool is_empty, int alignment, const char* role, const char* name);
void check_operation(kiln_operation operation, const char* name);
void check_shape(std::int64_t rows, std::int64_t columns, const char* name);
void check_indexing(kiln_indextype type, kiln_index_base base);
void check_batches(std::int64_t count, std::int64_t stride, const char* name);
/// Of a single matrix.
void check_dense_shape(const untyped::Dense& matrix, const char* name);
void check_dense_values(const untyped::Dense& matrix, const char* name);
void check_dense_batch(const untyped::Dense& matrix, const char* name);
void check_bsr_shape(const untyped::Bsr& matrix, const char* name);
void check_bsr_arrays(const untyped::Bsr& matrix, const char* name);
ScalarArgument scalar_argument(untyped::Scalar scalar, const ElementType& type, const char* name);

/// As far as the host can tell.
inline bool is_zero(const ScalarArgument& scalar) {
  return scalar.pointer == nullptr &&
         std::ranges::all_of(scalar.bytes, [](unsigned char byte) { return byte == 0; });
}

/// Whether the matrix passes every check that the other has passed, and suits the same kernels.
inline bool differs_only_in_place(const untyped::Dense& matrix, const untyped::Dense& other) {
  const auto fields = [](const untyped::Dense& dense) {
    return std::tuple(dense.rows, dense.columns, dense.leading_dimension, dense.type, dense.order,
                      dense.batches, dense.batch_stride,
                      reinterpret_cast<std::uintptr_t>(dense.values) % widest_access);
  };
  return matrix.values != nullptr && fields(matrix) == fields(other);
}

inline std::int64_t distinct_batches(const untyped::Dense& matrix) {
  return matrix.batch_stride == 0 ? 1 : matrix.batches;
}

/// The elements from the first to the last of one matrix that is not empty.
inline std::int64_t span_of(const untyped::Dense& matrix) {
  return matrix.order == kiln_order_row ? (matrix.rows - 1) * matrix.leading_dimension + matrix.columns
                                        : (matrix.columns - 1) * matrix.leading_dimension + matrix.rows;
}

/// Whether at least half of that span is its own.
inline bool fills_its_span(const untyped::Dense& matrix) {
  return span_of(matrix) <= 2 * matrix.rows * matrix.columns;
}

/// A matrix without padding.
inline untyped::Dense packed(std::int64_t rows, std::int64_t columns, const void* values,
                             const ElementType& type, kiln_order order) {
  return {rows, columns, order == kiln_order_row ? columns : rows, values, type.datatype, order};
}

/// op(matrix). A single column whose elements are adjacent counts as stored by columns.
struct Operand {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t row_stride;
  std::int64_t column_stride;
  kiln_order order;

  Operand(const untyped::Dense& matrix, kiln_operation operation) {
    const bool is_plain = operation == kiln_operation_none;
    rows = is_plain ? matrix.rows : matrix.columns;
    columns = is_plain ? matrix.columns : matrix.rows;
    const bool by_rows = is_plain == (matrix.order == kiln_order_row);
    row_stride = by_rows ? matrix.leading_dimension : 1;
    column_stride = by_rows ? 1 : matrix.leading_dimension;
    order = by_rows && (columns != 1 || matrix.leading_dimension != 1) ? kiln_order_row : kiln_order_column;
  }
};

inline int index_bytes(kiln_indextype type) { return type == kiln_indextype_i64 ? 8 : 4; }

}  // namespace kiln
