// More of HIP's built-in names for the host compiler: those that users' kernels have and kiln's own do not
// need.
#pragma once

#include "common/platform.hip"

// NOLINTBEGIN(bugprone-reserved-identifier, bugprone-macro-parentheses): these are HIP's names, and types.

#define __host__
#define __constant__
#define __forceinline__ inline
#define __noinline__
#define __align__(bytes) __attribute__((aligned(bytes)))

using dim3 = kiln::emulator::Coordinates;

#define KILN_VECTORS(name, T)                                                   \
  struct alignas(2 * sizeof(T)) name##2 { T x, y; };                            \
  struct name##3 { T x, y, z; };                                                \
  struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 { T x, y, z, w; }; \
  inline name##2 make_##name##2(T x, T y) { return {x, y}; }                    \
  inline name##3 make_##name##3(T x, T y, T z) { return {x, y, z}; }            \
  inline name##4 make_##name##4(T x, T y, T z, T w) { return {x, y, z, w}; }

KILN_VECTORS(uchar, unsigned char)
KILN_VECTORS(short, short)
KILN_VECTORS(int, int)
KILN_VECTORS(uint, unsigned)
KILN_VECTORS(float, float)
KILN_VECTORS(double, double)

#define KILN_MATH_1(name)                                          \
  inline float name##f(float x) { return __builtin_##name##f(x); } \
  inline float name(float x) { return __builtin_##name##f(x); }    \
  template <class T>                                               \
  double name(T x) {                                               \
    return __builtin_##name(x);                                    \
  }

#define KILN_MATH_2(name)                                                      \
  inline float name##f(float x, float y) { return __builtin_##name##f(x, y); } \
  inline float name(float x, float y) { return __builtin_##name##f(x, y); }    \
  template <class T, class U>                                                  \
  double name(T x, U y) {                                                      \
    return __builtin_##name(x, y);                                             \
  }

// clang-format off
KILN_MATH_1(sqrt) KILN_MATH_1(cbrt) KILN_MATH_1(exp) KILN_MATH_1(exp2) KILN_MATH_1(expm1) KILN_MATH_1(log)
KILN_MATH_1(log2) KILN_MATH_1(log10) KILN_MATH_1(log1p) KILN_MATH_1(sin) KILN_MATH_1(cos) KILN_MATH_1(tan)
KILN_MATH_1(asin) KILN_MATH_1(acos) KILN_MATH_1(atan) KILN_MATH_1(sinh) KILN_MATH_1(cosh) KILN_MATH_1(tanh)
KILN_MATH_1(erf) KILN_MATH_1(erfc) KILN_MATH_1(fabs) KILN_MATH_1(floor) KILN_MATH_1(ceil) KILN_MATH_1(round)
KILN_MATH_1(rint) KILN_MATH_1(trunc)
KILN_MATH_2(pow) KILN_MATH_2(fmin) KILN_MATH_2(fmax) KILN_MATH_2(fmod) KILN_MATH_2(atan2) KILN_MATH_2(hypot)
KILN_MATH_2(copysign)

inline float fmaf(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
// clang-format on
inline float fma(float x, float y, float z) { return __builtin_fmaf(x, y, z); }
inline double fma(double x, double y, double z) { return __builtin_fma(x, y, z); }
inline float rsqrtf(float x) { return 1 / __builtin_sqrtf(x); }
inline double rsqrt(double x) { return 1 / __builtin_sqrt(x); }
inline float __expf(float x) { return __builtin_expf(x); }
inline float __logf(float x) { return __builtin_logf(x); }
inline float __sinf(float x) { return __builtin_sinf(x); }
inline float __cosf(float x) { return __builtin_cosf(x); }
inline float __powf(float x, float y) { return __builtin_powf(x, y); }
inline void sincosf(float x, float* sine, float* cosine) { __builtin_sincosf(x, sine, cosine); }
inline void sincos(double x, double* sine, double* cosine) { __builtin_sincos(x, sine, cosine); }
inline float ldexpf(float x, int power) { return __builtin_ldexpf(x, power); }
inline float __saturatef(float x) { return __builtin_fminf(__builtin_fmaxf(x, 0), 1); }
inline int __float2int_rn(float x) { return static_cast<int>(__builtin_rintf(x)); }
inline float __fdividef(float x, float y) { return x / y; }
inline bool isnan(double x) { return __builtin_isnan(x) != 0; }
inline bool isinf(double x) { return __builtin_isinf(x) != 0; }
inline bool isfinite(double x) { return __builtin_isfinite(x) != 0; }

template <class T, class U>
auto min(T a, U b) {
  return b < a ? b : a;
}

template <class T, class U>
auto max(T a, U b) {
  return a < b ? b : a;
}

template <class T>
T abs(T x) {
  return x < 0 ? -x : x;
}

template <class T>
T __ldg(const T* address) {
  return *address;
}

inline int __popc(unsigned bits) { return __builtin_popcount(bits); }
inline int __clz(int bits) { return bits == 0 ? 32 : __builtin_clz(bits); }
inline int __ffs(int bits) { return __builtin_ffs(bits); }
inline int __ffsll(long long bits) { return __builtin_ffsll(bits); }
inline int __float_as_int(float x) { return __builtin_bit_cast(int, x); }
inline unsigned __float_as_uint(float x) { return __builtin_bit_cast(unsigned, x); }
inline float __int_as_float(int bits) { return __builtin_bit_cast(float, bits); }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline long long __double_as_longlong(double x) { return __builtin_bit_cast(long long, x); }
inline double __longlong_as_double(long long bits) { return __builtin_bit_cast(double, bits); }

extern "C" int printf(const char* format, ...);

// Blocks run one at a time, so memory is always in order.
inline void __threadfence() {}
inline void __threadfence_block() {}

inline int __any(int condition) { return __ballot(condition) != 0 ? 1 : 0; }
inline int __all(int condition) { return __ballot(condition == 0 ? 1 : 0) == 0 ? 1 : 0; }

namespace kiln::emulator {

inline int lane() {
  return static_cast<int>(((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x) % wave_size);
}

}  // namespace kiln::emulator

inline int __syncthreads_count(int condition) {
  static int count;
  __syncthreads();
  count = 0;
  __syncthreads();
  count += condition != 0 ? 1 : 0;
  __syncthreads();
  return count;
}

inline int __syncthreads_or(int condition) { return __syncthreads_count(condition) > 0 ? 1 : 0; }
inline int __syncthreads_and(int condition) {
  return __syncthreads_count(condition == 0 ? 1 : 0) == 0 ? 1 : 0;
}

template <class T>
T __shfl(T value, int source, int width = kiln::wave_size) {
  return __shfl_xor(value, (kiln::emulator::lane() ^ source) & (width - 1));
}

template <class T>
T __shfl_up(T value, unsigned delta, int width = kiln::wave_size) {
  const unsigned own = kiln::emulator::lane() % width;
  return __shfl(value, static_cast<int>(own < delta ? own : own - delta), width);
}

template <class T>
T __shfl_down(T value, unsigned delta, int width = kiln::wave_size) {
  const unsigned own = kiln::emulator::lane() % width;
  return __shfl(value, static_cast<int>(own + delta < static_cast<unsigned>(width) ? own + delta : own),
                width);
}

/// A lane may read an earlier group of `width`, but not a later one.
template <class T>
T __shfl_xor(T value, int mask, int width) {
  const int own = kiln::emulator::lane();
  return __shfl_xor(value, (own ^ mask) / width > own / width ? 0 : mask);
}

// The value converts to the array's type, as with HIP's overloads.
#define KILN_ATOMIC(name, result)                                                                      \
  template <class T, class Value>                                                                      \
  T name(T* address, Value given) {                                                                    \
    const auto value = static_cast<T>(given);                                                          \
    return kiln::emulator::update_atomically(address, [=]([[maybe_unused]] T old) { return result; }); \
  }

KILN_ATOMIC(atomicAdd, old + value)
KILN_ATOMIC(atomicSub, old - value)
KILN_ATOMIC(atomicMin, min(old, value))
KILN_ATOMIC(atomicMax, max(old, value))
KILN_ATOMIC(atomicExch, value)
KILN_ATOMIC(atomicAnd, (old & value))
KILN_ATOMIC(atomicOr, old | value)
KILN_ATOMIC(atomicXor, old ^ value)
KILN_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
KILN_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

template <class T, class Expected, class Value>
T atomicCAS(T* address, Expected expected, Value value) {
  return kiln::emulator::update_atomically(
      address, [=](T old) { return old == static_cast<T>(expected) ? static_cast<T>(value) : old; });
}

// NOLINTEND(bugprone-reserved-identifier, bugprone-macro-parentheses)
