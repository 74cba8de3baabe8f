// What a user's kernel gets for <hip/hip_runtime.h>: the part of HIP's language that all back ends have.
#pragma once

#include "common/limits.hip"
#include "common/platform.hip"

// NOLINTBEGIN(bugprone-reserved-identifier): these are HIP's names.

#ifdef KILN_EMULATOR
#include "common/emulator_hip.hip"
#define KILN_KERNEL_AS_FUNCTION
// The capture is an error outside a function, where this would run before there is any shared memory.
#define KILN_EXTERN_SHARED(name, ...) auto* const name = [&] { return kiln::dynamic_shared<__VA_ARGS__>(); }()
#else
#define KILN_KERNEL_AS_FUNCTION KILN_DEVICE
#define KILN_EXTERN_SHARED(name, ...) extern __shared__ __attribute__((aligned(16))) __VA_ARGS__ name[]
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
using intptr_t = long;
using uintptr_t = unsigned long;
using uchar = unsigned char;
using ushort = unsigned short;
using uint = unsigned;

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

// NOLINTBEGIN(bugprone-std-namespace-modification): there is no standard library here.
namespace std {
// clang-format off
using ::abs, ::ceil, ::cos, ::erf, ::exp, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::isfinite, ::isinf, ::isnan, ::log,
    ::max, ::min, ::pow, ::round, ::sin, ::sqrt, ::tanh;
// clang-format on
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
// NOLINTEND(bugprone-std-namespace-modification)

// From HIP 7, as in CUDA, its own is no constant expression.
#define warpSize KILN_WAVE_SIZE

#ifdef __CUDACC_RTC__
#define __shfl(...) __shfl_sync(~0U, __VA_ARGS__)
#define __shfl_up(...) __shfl_up_sync(~0U, __VA_ARGS__)
#define __shfl_down(...) __shfl_down_sync(~0U, __VA_ARGS__)
#define __shfl_xor(...) __shfl_xor_sync(~0U, __VA_ARGS__)
#define __ballot(...) (static_cast<unsigned long long>(__ballot_sync(~0U, __VA_ARGS__)))
#define __any(...) __any_sync(~0U, __VA_ARGS__)
#define __all(...) __all_sync(~0U, __VA_ARGS__)
#endif

#if defined(__HIP_DEVICE_COMPILE__) && HIP_VERSION_MAJOR < 6 && KILN_WAVE_SIZE == 64
// Otherwise hipRTC 5 links its device library for waves of 32, and votes and lane masks leave out the rest.
extern "C" __attribute__((device, used)) const bool __oclc_wavefrontsize64 = true;
#endif

#if defined(KILN_EMULATOR) || defined(__CUDACC_RTC__)
#include "common/vector_operators.hip"
#endif

// NOLINTEND(bugprone-reserved-identifier)

namespace kiln {

/// A GPU's barriers and shuffles do not wait for a thread that has returned. The emulator has to be told.
KILN_DEVICE void leave_block() {
#ifdef KILN_EMULATOR
  kiln_emulator_host->leave();
#endif
}

}  // namespace kiln
