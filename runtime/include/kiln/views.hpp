// Typed views of operands in device memory. A view does not own its arrays.
#pragma once

#include <complex>
#include <cstdint>
#include <kiln/half.hpp>
#include <kiln/untyped.hpp>
#include <type_traits>
#include <utility>

namespace kiln {

template <class T>
constexpr kiln_datatype datatype_of() {
  if constexpr (std::is_same_v<T, Half>) {
    return kiln_datatype_f16_r;
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return kiln_datatype_bf16_r;
  } else if constexpr (std::is_same_v<T, float>) {
    return kiln_datatype_f32_r;
  } else if constexpr (std::is_same_v<T, double>) {
    return kiln_datatype_f64_r;
  } else if constexpr (std::is_same_v<T, std::complex<float>>) {
    return kiln_datatype_f32_c;
  } else {
    static_assert(std::is_same_v<T, std::complex<double>>,
                  "elements are float, double, std::complex of those, Half or BFloat16");
    return kiln_datatype_f64_c;
  }
}

template <class Index>
constexpr kiln_indextype indextype_of() {
  static_assert(
      std::is_integral_v<Index> && std::is_signed_v<Index> && (sizeof(Index) == 4 || sizeof(Index) == 8),
      "indices are signed integers of 32 or 64 bits");
  return sizeof(Index) == 4 ? kiln_indextype_i32 : kiln_indextype_i64;
}

template <class T>
struct OnDevice {
  const T* pointer;
};

/// An alpha or beta that the kernel reads from device memory when it runs.
template <class T>
OnDevice<T> on_device(const T* pointer) {
  return {pointer};
}

/// An alpha or beta: a value, or `on_device(pointer)`.
template <class T>
class Scalar {
 public:
  Scalar(T value) : value_(value) {}
  template <class Number, class = std::enable_if_t<std::is_arithmetic_v<Number>>>
  Scalar(Number number) : value_(static_cast<decltype(std::real(T{}))>(number)) {}
  Scalar(OnDevice<T> location) : pointer_(location.pointer), on_device_(true) {}

  untyped::Scalar untyped() const { return {on_device_ ? pointer_ : &value_, on_device_}; }

 private:
  T value_{};
  const T* pointer_ = nullptr;
  bool on_device_ = false;
};

template <class T>
struct DenseView {
  untyped::Dense matrix;
  kiln_operation operation = kiln_operation_none;
};

template <class T>
struct WritableDenseView : DenseView<T> {};

/// Writable unless `T` is const.
template <class T>
using DenseViewOf =
    std::conditional_t<std::is_const_v<T>, DenseView<std::remove_const_t<T>>, WritableDenseView<T>>;

template <class T>
DenseViewOf<T> row_major(T* values, std::int64_t rows, std::int64_t columns, std::int64_t leading_dimension) {
  return {DenseView<std::remove_const_t<T>>{
      {rows, columns, leading_dimension, values, datatype_of<std::remove_const_t<T>>(), kiln_order_row}}};
}

template <class T>
DenseViewOf<T> row_major(T* values, std::int64_t rows, std::int64_t columns) {
  return row_major(values, rows, columns, columns);
}

template <class View, class = std::enable_if_t<std::is_same_v<decltype(View::matrix), untyped::Dense>>>
View transposed(View view) {
  untyped::Dense& matrix = view.matrix;
  std::swap(matrix.rows, matrix.columns);
  matrix.order = matrix.order == kiln_order_row ? kiln_order_column : kiln_order_row;
  return view;
}

template <class T>
DenseViewOf<T> column_major(T* values, std::int64_t rows, std::int64_t columns,
                            std::int64_t leading_dimension) {
  // NOLINTNEXTLINE(readability-suspicious-call-argument): the transpose is row-major.
  return transposed(row_major(values, columns, rows, leading_dimension));
}

template <class T>
DenseViewOf<T> column_major(T* values, std::int64_t rows, std::int64_t columns) {
  return column_major(values, rows, columns, rows);
}

template <class T>
DenseView<T> conjugate_transposed(DenseView<T> view) {
  view.operation =
      view.operation == kiln_operation_none ? kiln_operation_conjugate_transpose : kiln_operation_none;
  return view;
}

/// `count` matrices, each `stride` elements after the one before. Only SDDMM takes them.
template <class T>
DenseView<T> batched(DenseView<T> view, std::int64_t count, std::int64_t stride) {
  view.matrix.batches = count;
  view.matrix.batch_stride = stride;
  return view;
}

/// Of alpha, beta and sums.
template <class T>
using ComputeType = std::conditional_t<sizeof(T) == 2, float, T>;

template <class T>
struct SparseView {
  untyped::Sparse matrix;
};

/// Entries may be unsorted or repeated; one with a negative index is padding.
template <class T, class Index>
SparseView<T> coo(std::int64_t rows, std::int64_t columns, std::int64_t entries, const Index* row_indices,
                  const Index* column_indices, T* values, kiln_index_base base = kiln_index_base_zero) {
  return {{kiln_format_coo, rows, columns, entries, row_indices, column_indices, values, datatype_of<T>(),
           indextype_of<Index>(), indextype_of<Index>(), base}};
}

/// The same, with each entry's row and column side by side in `indices`.
template <class T, class Index>
SparseView<T> coo_aos(std::int64_t rows, std::int64_t columns, std::int64_t entries, const Index* indices,
                      T* values, kiln_index_base base = kiln_index_base_zero) {
  return {{kiln_format_coo_aos, rows, columns, entries, nullptr, indices, values, datatype_of<T>(),
           indextype_of<Index>(), indextype_of<Index>(), base}};
}

/// `row_offsets` has `rows + 1` elements, and may be wider than the indices.
template <class T, class Offset, class Index>
SparseView<T> csr(std::int64_t rows, std::int64_t columns, std::int64_t entries, const Offset* row_offsets,
                  const Index* column_indices, T* values, kiln_index_base base = kiln_index_base_zero) {
  return {{kiln_format_csr, rows, columns, entries, row_offsets, column_indices, values, datatype_of<T>(),
           indextype_of<Offset>(), indextype_of<Index>(), base}};
}

template <class T, class Offset, class Index>
SparseView<T> csc(std::int64_t rows, std::int64_t columns, std::int64_t entries, const Offset* column_offsets,
                  const Index* row_indices, T* values, kiln_index_base base = kiln_index_base_zero) {
  return {{kiln_format_csc, rows, columns, entries, column_offsets, row_indices, values, datatype_of<T>(),
           indextype_of<Offset>(), indextype_of<Index>(), base}};
}

/// Both arrays are `rows` x `width`, stored by columns. A negative index is padding.
template <class T, class Index>
SparseView<T> ell(std::int64_t rows, std::int64_t columns, std::int64_t width, const Index* column_indices,
                  T* values, kiln_index_base base = kiln_index_base_zero) {
  return {{kiln_format_ell, rows, columns, width, nullptr, column_indices, values, datatype_of<T>(),
           indextype_of<Index>(), indextype_of<Index>(), base}};
}

/// `count` matrices. The first two strides count entries, and the third counts offsets. With a stride of 0
/// the matrices share the indices or offsets.
template <class T>
SparseView<T> batched(SparseView<T> view, std::int64_t count, std::int64_t value_stride,
                      std::int64_t index_stride = 0, std::int64_t offset_stride = 0) {
  view.matrix.batches = count;
  view.matrix.batch_strides = {value_stride, index_stride, offset_stride};
  return view;
}

/// The alpha or beta for operands of type `T`.
template <class T>
using Factor = Scalar<ComputeType<T>>;

template <class T>
struct BsrView {
  untyped::Bsr matrix;
};

/// `row_offsets` has `block_rows + 1` elements, and `values` has `block_dim * block_dim` for each block.
template <class T, class Index>
BsrView<T> bsr(std::int64_t block_rows, std::int64_t block_columns, std::int64_t blocks,
               std::int64_t block_dim, const Index* row_offsets, const Index* column_indices, const T* values,
               kiln_direction direction = kiln_direction_row, kiln_index_base base = kiln_index_base_zero) {
  return {{block_rows, block_columns, blocks, block_dim, row_offsets, column_indices, values,
           datatype_of<T>(), indextype_of<Index>(), direction, base}};
}

}  // namespace kiln
