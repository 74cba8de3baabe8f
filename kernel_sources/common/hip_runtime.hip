// What a user's kernel gets for <hip/hip_runtime.h>: the part of HIP's language that all back ends have.
#pragma once

#include "common/platform.hip"

// NOLINTBEGIN(bugprone-reserved-identifier): these are HIP's names.

#ifdef KILN_EMULATOR
#include "common/emulator_hip.hip"
#define KILN_KERNEL_AS_FUNCTION
#else
#define KILN_KERNEL_AS_FUNCTION __device__ __attribute__((always_inline))
#endif

// Some versions of hipRTC declare these too, with the same types.
using int8_t = signed char;
using uint8_t = unsigned char;
using int16_t = short;
using uint16_t = unsigned short;
using int32_t = int;
using uint32_t = unsigned;
using int64_t = long long;
using uint64_t = unsigned long long;
using size_t = decltype(sizeof(0));
using ptrdiff_t = long;

#ifndef hipThreadIdx_x
#define hipThreadIdx_x threadIdx.x
#define hipThreadIdx_y threadIdx.y
#define hipThreadIdx_z threadIdx.z
#define hipBlockIdx_x blockIdx.x
#define hipBlockIdx_y blockIdx.y
#define hipBlockIdx_z blockIdx.z
#define hipBlockDim_x blockDim.x
#define hipBlockDim_y blockDim.y
#define hipBlockDim_z blockDim.z
#define hipGridDim_x gridDim.x
#define hipGridDim_y gridDim.y
#define hipGridDim_z gridDim.z
#endif

// NOLINTNEXTLINE(bugprone-std-namespace-modification): there is no standard library here.
namespace std {
using ::int16_t;
using ::int32_t;
using ::int64_t;
using ::int8_t;
using ::size_t;
using ::uint16_t;
using ::uint32_t;
using ::uint64_t;
using ::uint8_t;
}  // namespace std

#ifdef __CUDACC_RTC__
#define __shfl(...) __shfl_sync(~0U, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(~0U, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(~0U, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(~0U, __VA_ARGS__)
#define __ballot(...) (static_cast<unsigned long long>(__ballot_sync(~0U, __VA_ARGS__)))
#define __any(...) __any_sync(~0U, __VA_ARGS__)
#define __all(...) __all_sync(~0U, __VA_ARGS__)
#endif

// NOLINTEND(bugprone-reserved-identifier)

namespace kiln {

/// `long` and `long long` are both 64 bits, and a kernel may spell its array either way.
template <class Spelled, class Other>
struct EitherLong {
  KILN_DEVICE operator Spelled*() const { return values; }
  KILN_DEVICE operator Other*() const { return reinterpret_cast<Other*>(values); }

  Spelled* values;
};

KILN_DEVICE EitherLong<i64, long> either_long(i64* values) { return {values}; }
KILN_DEVICE EitherLong<const i64, const long> either_long(const i64* values) { return {values}; }
KILN_DEVICE EitherLong<u64, unsigned long> either_long(u64* values) { return {values}; }
KILN_DEVICE EitherLong<const u64, const unsigned long> either_long(const u64* values) { return {values}; }

}  // namespace kiln
