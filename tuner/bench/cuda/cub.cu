#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/tabulate_output_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

#include "tuner/bench/cuda/cub.hpp"

namespace kiln::bench {
namespace {

using untyped::Reduction;

struct alignas(8) Complex {
  float real, imaginary;

  __host__ __device__ Complex operator+(Complex other) const {
    return {real + other.real, imaginary + other.imaginary};
  }
  __host__ __device__ Complex operator*(Complex other) const {
    return {real * other.real - imaginary * other.imaginary, real * other.imaginary + imaginary * other.real};
  }
};

template <class Real>
struct Candidate {
  Real rank = -INFINITY;
  int index = 0;

  /// The better of the two.
  __host__ __device__ Candidate operator+(Candidate other) const {
    return other.rank > rank || (other.rank == rank && other.index < index) ? other : *this;
  }
};

/// The size of an element, or its square.
template <bool Squared>
struct Size {
  template <class Real>
  __host__ __device__ Real operator()(Real value) const {
    return Squared ? value * value : fabs(value);
  }
  __host__ __device__ float operator()(Complex value) const {
    return (*this)(value.real) + (*this)(value.imaginary);
  }
};

/// An element's term, by its place among those of all vectors.
template <class T, Reduction Kind, bool ByPointers>
struct Term {
  const void* x;
  const void* y;
  unsigned n;

  __host__ __device__ T element(const void* values, unsigned place) const {
    return ByPointers ? static_cast<const T* const*>(values)[place / n][place % n]
                      : static_cast<const T*>(values)[place];
  }

  __host__ __device__ auto operator()(unsigned place) const {
    if constexpr (Kind == Reduction::dot) {
      return element(x, place) * element(y, place);
    } else if constexpr (Kind == Reduction::asum || Kind == Reduction::nrm2) {
      return Size<Kind == Reduction::nrm2>()(element(x, place));
    } else {
      const auto size = Size<false>()(element(x, place));
      return Candidate<std::decay_t<decltype(size)>>{Kind == Reduction::iamax ? size : -size,
                                                     static_cast<int>(place)};
    }
  }
};

template <Reduction Kind>
struct Finish {
  void* results;
  int n;

  template <class Total>
  __host__ __device__ void operator()(std::ptrdiff_t vector, Total total) const {
    if constexpr (Kind == Reduction::nrm2) {
      static_cast<Total*>(results)[vector] = sqrt(total);
    } else if constexpr (Kind == Reduction::iamax || Kind == Reduction::iamin) {
      static_cast<int*>(results)[vector] = total.index % n + 1;
    } else {
      static_cast<Total*>(results)[vector] = total;
    }
  }
};

struct Start {
  int n;

  __host__ __device__ int operator()(int vector) const { return vector * n; }
};

struct Run {
  const CubReduction& task;
  void* scratch;
  std::size_t& bytes;
  cudaStream_t stream;

  template <class T, Reduction Kind, bool IsBatch, bool ByPointers>
  cudaError_t reduce() const {
    const auto n = static_cast<int>(task.x.length);
    const Term<T, Kind, ByPointers> term{task.x.values, task.y.values, static_cast<unsigned>(n)};
    using Total = decltype(term(0));
    const auto terms = thrust::make_transform_iterator(thrust::counting_iterator<unsigned>(0), term);
    const auto results = thrust::make_tabulate_output_iterator(Finish<Kind>{task.results, n});
    if constexpr (IsBatch) {
      const auto starts = thrust::make_transform_iterator(thrust::counting_iterator<int>(0), Start{n});
      return cub::DeviceSegmentedReduce::Reduce(scratch, bytes, terms, results,
                                                static_cast<int>(task.x.count), starts, starts + 1,
                                                cuda::std::plus<>(), Total(), stream);
    } else if constexpr (Kind == Reduction::asum || Kind == Reduction::nrm2) {
      // Only from a plain pointer does CUB load several elements at once.
      return cub::DeviceReduce::TransformReduce(scratch, bytes, static_cast<const T*>(task.x.values), results,
                                                n, cuda::std::plus<>(), Size<Kind == Reduction::nrm2>(),
                                                Total(), stream);
    } else {
      return cub::DeviceReduce::Reduce(scratch, bytes, terms, results, n, cuda::std::plus<>(), Total(),
                                       stream);
    }
  }

  template <class T, bool IsBatch = false, bool ByPointers = false>
  cudaError_t reduce_any() const {
    if (task.reduction == Reduction::dot) return reduce<T, Reduction::dot, IsBatch, ByPointers>();
    if (task.reduction == Reduction::asum) return reduce<T, Reduction::asum, IsBatch, ByPointers>();
    if (task.reduction == Reduction::nrm2) return reduce<T, Reduction::nrm2, IsBatch, ByPointers>();
    if (task.reduction == Reduction::iamax) return reduce<T, Reduction::iamax, IsBatch, ByPointers>();
    if (task.reduction == Reduction::iamin) return reduce<T, Reduction::iamin, IsBatch, ByPointers>();
    return cudaErrorNotSupported;
  }
};

}  // namespace

cudaError_t cub_reduce(const CubReduction& task, void* scratch, std::size_t& bytes, cudaStream_t stream) {
  const Run run{task, scratch, bytes, stream};
  const untyped::Vectors& x = task.x;
  if (x.count * x.length > INT32_MAX) return cudaErrorNotSupported;
  if (x.count > 1 || x.by_pointers) {
    if (x.type != kiln_datatype_f32_r) return cudaErrorNotSupported;
    return x.by_pointers ? run.reduce_any<float, true, true>() : run.reduce_any<float, true>();
  }
  if (x.type == kiln_datatype_f32_r) return run.reduce_any<float>();
  if (x.type == kiln_datatype_f64_r) return run.reduce_any<double>();
  return x.type == kiln_datatype_f32_c ? run.reduce_any<Complex>() : cudaErrorNotSupported;
}

}  // namespace kiln::bench
