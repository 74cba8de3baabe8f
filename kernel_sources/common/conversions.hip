// The 16-bit types, which are only stored, and conversions between all element types.
#pragma once

#include "common/scalars.hip"

namespace kiln {

struct f16 {
  u16 bits;
};

struct bf16 {
  u16 bits;
};

/// The type of alpha, beta and sums.
template <class T>
using Compute = Choose<sizeof(T) == 2, float, T>;

template <class T>
constexpr bool is_complex = false;
template <class Real>
constexpr bool is_complex<Complex<Real>> = true;

template <class Real>
using BitsOf = Choose<sizeof(Real) == 4, u32, u64>;

template <class To, class From>
KILN_DEVICE To bit_cast(From value) {
  static_assert(sizeof(To) == sizeof(From), "every bit must be kept");
  union {
    From from;
    To to;
  } both{value};
  return both.to;
}

// The second argument only selects the overload.

template <class From, class To>
KILN_DEVICE To convert(From value, To /*type*/) {
  return static_cast<To>(value);
}

template <class From, class To>
KILN_DEVICE Complex<To> convert(Complex<From> value, Complex<To> /*type*/) {
  return {static_cast<To>(value.real), static_cast<To>(value.imaginary)};
}

KILN_DEVICE float convert(bf16 value, float /*type*/) { return bit_cast<float>(u32{value.bits} << 16); }

KILN_DEVICE bf16 convert(float value, bf16 /*type*/) {
  const u32 bits = bit_cast<u32>(value);
  // Rounding a NaN could carry into its sign.
  if ((bits & 0x7fffffff) > 0x7f800000) return {0x7fff};
  return {static_cast<u16>((bits + 0x7fff + (bits >> 16 & 1)) >> 16)};
}

KILN_DEVICE float convert(f16 value, float /*type*/) {
#ifdef __CUDACC_RTC__
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
  return wide;
#else
  return bit_cast<_Float16>(value.bits);
#endif
}

KILN_DEVICE f16 convert(float value, f16 /*type*/) {
#ifdef __CUDACC_RTC__
  u16 bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return {bits};
#else
  return {bit_cast<u16>(static_cast<_Float16>(value))};
#endif
}

/// Rounds to the nearest.
template <class To, class From>
KILN_DEVICE To as(From value) {
  return convert(value, To{});
}

/// Two 16-bit values as one register holds them.
template <class T>
KILN_DEVICE u32 pair_of(T low, T high) {
#ifdef __CUDACC_RTC__
  u32 pair;
  asm("mov.b32 %0, {%1, %2};" : "=r"(pair) : "h"(low.bits), "h"(high.bits));
  return pair;
#else
  return low.bits | u32{high.bits} << 16;
#endif
}

/// The inverse. In these forms NVIDIA's assembler regroups two pairs in one instruction each.
template <class T>
KILN_DEVICE void split_pair(u32 pair, T& low, T& high) {
#ifdef __CUDACC_RTC__
  asm("mov.b32 {%0, %1}, %2;" : "=h"(low.bits), "=h"(high.bits) : "r"(pair));
#else
  low.bits = static_cast<u16>(pair);
  high.bits = static_cast<u16>(pair >> 16);
#endif
}

}  // namespace kiln
