// What the peers from cuSPARSE and cuBLAS share.
#pragma once

// The block routines are deprecated, but often the fastest.
#define DISABLE_CUSPARSE_DEPRECATED
#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>

#include <cstring>

#include "tuner/bench/vendor.hpp"
#include "tuner/patterns/pattern.hpp"

namespace kiln::bench {

void check(cudaError_t error);
void check(cusparseStatus_t status);
void check(cublasStatus_t status);

cudaDataType cuda_type(const ElementType& type);

template <class T>
T scalar_of(const tuner::ScalarBytes& bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof(T));
  return value;
}

/// `set_up` returns the peer. One that cuSPARSE does not support for these operands is left out.
void add_if_supported(std::vector<Peer>& peers, const std::function<Peer()>& set_up);

/// A cuSPARSE handle on the rig's stream, and all that one case's peers have made.
class Session {
 public:
  explicit Session(Executor& executor);

  cusparseHandle_t handle() const { return handle_; }
  /// Made on first use.
  cublasHandle_t blas();
  cudaStream_t stream() const { return static_cast<cudaStream_t>(executor_.stream()); }

  void* allocate(std::size_t bytes);
  std::vector<std::byte> download(const void* memory, std::size_t bytes) const;

  template <class T>
  void* upload(const std::vector<T>& values) {
    void* memory = allocate(values.size() * sizeof(T));
    executor_.device().copy_and_wait(memory, static_cast<const void*>(values.data()),
                                     values.size() * sizeof(T), executor_.stream());
    return memory;
  }

  /// Calls `create(&object, arguments...)`. The object lasts as long as the session.
  template <class Object, class... Parameters>
  Object* make(auto destroy, cusparseStatus_t (*create)(Object**, Parameters...),
               std::type_identity_t<Parameters>... arguments) {
    Object* object = nullptr;
    check(create(&object, arguments...));
    owned_.emplace_back(object, destroy);
    return object;
  }

  struct Reordered {
    untyped::Dense matrix;
    /// Enqueues the geam that fills it.
    std::function<void()> fill;
  };

  /// Of a matrix whose elements are wider than 16 bits.
  Reordered in_other_order(const untyped::Dense& matrix);
  /// `transposed` describes the same memory the other way round.
  cusparseDnMatDescr_t describe(const untyped::Dense& matrix, bool transposed = false);
  /// Of one column.
  cusparseDnVecDescr_t describe_vector(const untyped::Dense& matrix);
  /// Uploads entries that are sorted by row, with 32-bit indices. Each call of the result gives a new
  /// descriptor.
  std::function<cusparseSpMatDescr_t()> csr_describer(const tuner::Pattern& pattern, void* values,
                                                      const ElementType& type);

 private:
  Executor& executor_;
  std::vector<Resource> owned_;
  cusparseHandle_t handle_;
  cublasHandle_t blas_ = nullptr;
};

std::vector<Peer> sddmm_peers(const Rig& rig);
std::vector<Peer> bsrmm_peers(const Rig& rig);
std::vector<Peer> bsrsm_peers(const Rig& rig);
std::vector<Peer> reduce_peers(const Rig& rig);

}  // namespace kiln::bench
