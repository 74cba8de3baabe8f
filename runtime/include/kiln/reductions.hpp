#pragma once

#include <kiln/handle.hpp>
#include <kiln/views.hpp>

namespace kiln {

/// Vectors of one length in device memory.
template <class T>
struct BatchView {
  using Real = std::conditional_t<std::is_same_v<T, std::complex<float>>, float,
                                  std::conditional_t<std::is_same_v<T, std::complex<double>>, double, T>>;

  untyped::Vectors vectors;
};

template <class T>
struct VectorView : BatchView<T> {};

template <class T>
VectorView<T> elements(const T* values, std::int64_t length, std::int64_t increment = 1) {
  return {{{values, datatype_of<T>(), length, increment}}};
}

/// Each vector starts `stride` elements after the one before.
template <class T>
BatchView<T> strided_batch(const VectorView<T>& first, std::int64_t count, std::int64_t stride) {
  BatchView<T> batch{first.vectors};
  batch.vectors.count = count;
  batch.vectors.stride = stride;
  return batch;
}

/// `pointers` is an array in device memory.
template <class T>
BatchView<T> pointer_batch(const T* const* pointers, std::int64_t count, std::int64_t length,
                           std::int64_t increment = 1) {
  return {{pointers, datatype_of<T>(), length, increment, count, 0, true}};
}

/// Room for one result for each vector.
template <class Result>
struct Results {
  untyped::Results results;
};

/// The call waits for the stream.
template <class Result>
Results<Result> to_host(Result* values) {
  return {{values, sizeof(Result), false}};
}

template <class Result>
Results<Result> to_device(Result* values) {
  return {{values, sizeof(Result), true}};
}

template <class T>
void dot(const Handle& handle, const BatchView<T>& x, const BatchView<T>& y, const Results<T>& results) {
  untyped::reduce(handle.get(), untyped::Reduction::dot, x.vectors, y.vectors, results.results);
}

/// Multiplies and sums in double.
inline void dot(const Handle& handle, const BatchView<float>& x, const BatchView<float>& y,
                const Results<double>& results) {
  untyped::reduce(handle.get(), untyped::Reduction::dot, x.vectors, y.vectors, results.results);
}

/// Conjugates x.
template <class T>
void dotc(const Handle& handle, const BatchView<T>& x, const BatchView<T>& y, const Results<T>& results) {
  untyped::reduce(handle.get(), untyped::Reduction::dotc, x.vectors, y.vectors, results.results);
}

inline void dotc(const Handle& handle, const BatchView<float>& x, const BatchView<float>& y,
                 const Results<double>& results) {
  dot(handle, x, y, results);
}

template <class T>
void asum(const Handle& handle, const BatchView<T>& x, const Results<typename BatchView<T>::Real>& results) {
  untyped::reduce(handle.get(), untyped::Reduction::asum, x.vectors, x.vectors, results.results);
}

template <class T>
void nrm2(const Handle& handle, const BatchView<T>& x, const Results<typename BatchView<T>::Real>& results) {
  untyped::reduce(handle.get(), untyped::Reduction::nrm2, x.vectors, x.vectors, results.results);
}

/// Indices have 32 or 64 bits and count from 1. An empty vector gives 0.
template <class T, class Index>
void iamax(const Handle& handle, const BatchView<T>& x, const Results<Index>& results) {
  static_assert(indextype_of<Index>() != 0);
  untyped::reduce(handle.get(), untyped::Reduction::iamax, x.vectors, x.vectors, results.results);
}

template <class T, class Index>
void iamin(const Handle& handle, const BatchView<T>& x, const Results<Index>& results) {
  static_assert(indextype_of<Index>() != 0);
  untyped::reduce(handle.get(), untyped::Reduction::iamin, x.vectors, x.vectors, results.results);
}

// The same for one vector, with the result returned.

template <class T>
T dot(const Handle& handle, const VectorView<T>& x, const VectorView<T>& y) {
  T result{};
  dot(handle, x, y, to_host(&result));
  return result;
}

template <class T>
T dotc(const Handle& handle, const VectorView<T>& x, const VectorView<T>& y) {
  T result{};
  dotc(handle, x, y, to_host(&result));
  return result;
}

template <class T>
auto asum(const Handle& handle, const VectorView<T>& x) {
  typename BatchView<T>::Real result{};
  asum(handle, x, to_host(&result));
  return result;
}

template <class T>
auto nrm2(const Handle& handle, const VectorView<T>& x) {
  typename BatchView<T>::Real result{};
  nrm2(handle, x, to_host(&result));
  return result;
}

template <class T>
std::int64_t iamax(const Handle& handle, const VectorView<T>& x) {
  std::int64_t result = 0;
  iamax(handle, x, to_host(&result));
  return result;
}

template <class T>
std::int64_t iamin(const Handle& handle, const VectorView<T>& x) {
  std::int64_t result = 0;
  iamin(handle, x, to_host(&result));
  return result;
}

}  // namespace kiln
