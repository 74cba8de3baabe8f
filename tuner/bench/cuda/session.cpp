#include "tuner/bench/cuda/session.hpp"

#include "runtime/support/error.hpp"

namespace kiln::bench {

void check(cudaError_t error) {
  if (error != cudaSuccess) fail(kiln_status_internal_error, "CUDA: {}", cudaGetErrorString(error));
}

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    fail(status == CUSPARSE_STATUS_NOT_SUPPORTED ? kiln_status_not_implemented : kiln_status_internal_error,
         "cuSPARSE: {}", cusparseGetErrorString(status));
}

void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail(kiln_status_internal_error, "cuBLAS: {}", cublasGetStatusString(status));
}

cudaDataType cuda_type(const ElementType& type) {
  if (type.is_16_bit()) return type.datatype == kiln_datatype_f16_r ? CUDA_R_16F : CUDA_R_16BF;
  if (type.is_double_precision()) return type.is_complex ? CUDA_C_64F : CUDA_R_64F;
  return type.is_complex ? CUDA_C_32F : CUDA_R_32F;
}

void add_if_supported(std::vector<Peer>& peers, const std::function<Peer()>& set_up) {
  try {
    Peer peer = set_up();
    peer.analyse();
    peer.call();
    peers.push_back(std::move(peer));
  } catch (const Error& error) {
    if (error.status() != kiln_status_not_implemented) throw;
  }
}

Session::Session(Executor& executor) : executor_(executor), handle_(make(cusparseDestroy, cusparseCreate)) {
  check(cusparseSetStream(handle_, stream()));
}

cublasHandle_t Session::blas() {
  if (!blas_) {
    check(cublasCreate(&blas_));
    owned_.emplace_back(blas_, cublasDestroy);
    check(cublasSetStream(blas_, stream()));
  }
  return blas_;
}

void* Session::allocate(std::size_t bytes) {
  return owned_.emplace_back(executor_.device().allocate_owned(bytes)).get();
}

std::vector<std::byte> Session::download(const void* memory, std::size_t bytes) const {
  std::vector<std::byte> copy(bytes);
  executor_.device().copy_and_wait(copy.data(), memory, bytes, executor_.stream());
  return copy;
}

Session::Reordered Session::in_other_order(const untyped::Dense& matrix) {
  const ElementType& type = element_type(matrix.type);
  const bool by_rows = matrix.order == kiln_order_row;
  void* memory = allocate(static_cast<std::size_t>(matrix.rows * matrix.columns * type.bytes));
  Reordered result{
      packed(matrix.rows, matrix.columns, memory, type, by_rows ? kiln_order_column : kiln_order_row), {}};
  const auto use = [&]<class T>(T zero, auto geam) {
    result.fill = [=, blas = blas(), one = scalar_of<T>(tuner::scalar_bytes(type, 1)),
                   inner = result.matrix.leading_dimension] {
      auto* copy = static_cast<T*>(memory);
      check(geam(blas, CUBLAS_OP_T, CUBLAS_OP_N, inner, by_rows ? matrix.columns : matrix.rows, &one,
                 static_cast<const T*>(matrix.values), matrix.leading_dimension, &zero, copy, inner, copy,
                 inner));
    };
  };
  if (matrix.type == kiln_datatype_f32_r) use(float{}, cublasSgeam_64);
  if (matrix.type == kiln_datatype_f64_r) use(double{}, cublasDgeam_64);
  if (matrix.type == kiln_datatype_f32_c) use(cuComplex{}, cublasCgeam_64);
  if (matrix.type == kiln_datatype_f64_c) use(cuDoubleComplex{}, cublasZgeam_64);
  return result;
}

cusparseDnMatDescr_t Session::describe(const untyped::Dense& matrix, bool transposed) {
  const bool by_rows = (matrix.order == kiln_order_row) != transposed;
  return make(cusparseDestroyDnMat, cusparseCreateDnMat, transposed ? matrix.columns : matrix.rows,
              transposed ? matrix.rows : matrix.columns, matrix.leading_dimension,
              const_cast<void*>(matrix.values), cuda_type(element_type(matrix.type)),
              by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
}

cusparseDnVecDescr_t Session::describe_vector(const untyped::Dense& matrix) {
  return make(cusparseDestroyDnVec, cusparseCreateDnVec, matrix.rows, const_cast<void*>(matrix.values),
              cuda_type(element_type(matrix.type)));
}

std::function<cusparseSpMatDescr_t()> Session::csr_describer(const tuner::Pattern& pattern, void* values,
                                                             const ElementType& type) {
  const std::vector<std::int64_t> offsets = pattern.row_offsets();
  std::vector<std::int32_t> columns(pattern.entries.size());
  std::ranges::transform(pattern.entries, columns.begin(), &tuner::Entry::column);
  return [this, rows = pattern.rows, width = pattern.columns, entries = std::ssize(columns), values,
          type = cuda_type(type),
          row_offsets = upload(std::vector<std::int32_t>(offsets.begin(), offsets.end())),
          indices = upload(columns)] {
    return make(cusparseDestroySpMat, cusparseCreateCsr, rows, width, entries, row_offsets, indices, values,
                CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, type);
  };
}

}  // namespace kiln::bench
