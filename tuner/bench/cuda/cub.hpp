#pragma once

#include <cuda_runtime_api.h>

#include <kiln/untyped.hpp>

namespace kiln::bench {

/// Of adjacent elements, with the results on the device and indices in 32 bits.
struct CubReduction {
  untyped::Reduction reduction;
  untyped::Vectors x;
  untyped::Vectors y;
  void* results;
};

/// With null `scratch` it only sets `bytes`. It takes one vector in f32, f64 or c32, or a batch in f32. Its
/// nrm2 is not safe from overflow.
cudaError_t cub_reduce(const CubReduction& task, void* scratch, std::size_t& bytes, cudaStream_t stream);

}  // namespace kiln::bench
