// The element types, and arithmetic that reads the same for real and complex numbers.
#pragma once

#include "common/platform.hip"
#include "common/scalar_argument.hpp"

namespace kiln {

/// Aligned like `Real` and no more, as callers' complex numbers are.
template <class Real>
struct Complex {
  Real real, imaginary;
};

using f32 = float;
using f64 = double;
using c32 = Complex<float>;
using c64 = Complex<double>;

template <class T>
struct PartOf {
  using Type = T;
};

template <class Real>
struct PartOf<Complex<Real>> {
  using Type = Real;
};

template <class T>
using RealOf = typename PartOf<T>::Type;

template <class Real>
KILN_DEVICE Complex<Real> operator+(Complex<Real> a, Complex<Real> b) {
  return {a.real + b.real, a.imaginary + b.imaginary};
}

template <class Real>
KILN_DEVICE Complex<Real> operator-(Complex<Real> a) {
  return {-a.real, -a.imaginary};
}

template <class Real>
KILN_DEVICE Complex<Real> operator*(Complex<Real> a, Complex<Real> b) {
  return {a.real * b.real - a.imaginary * b.imaginary, a.real * b.imaginary + a.imaginary * b.real};
}

template <class Real>
KILN_DEVICE Complex<Real> operator*(Complex<Real> a, Real b) {
  return {a.real * b, a.imaginary * b};
}

template <class Real>
KILN_DEVICE Real multiply_add(Real a, Real b, Real sum) {
  return a * b + sum;
}

template <class Real>
KILN_DEVICE Complex<Real> multiply_add(Complex<Real> a, Complex<Real> b, Complex<Real> sum) {
  return {sum.real + a.real * b.real - a.imaginary * b.imaginary,
          sum.imaginary + a.real * b.imaginary + a.imaginary * b.real};
}

template <class Real>
KILN_DEVICE Real conjugate_if(bool /*condition*/, Real value) {
  return value;
}

template <class Real>
KILN_DEVICE Complex<Real> conjugate_if(bool condition, Complex<Real> value) {
  return {value.real, condition ? -value.imaginary : value.imaginary};
}

template <class Real>
KILN_DEVICE Real select(bool condition, Real if_true, Real if_false) {
  return condition ? if_true : if_false;
}

/// Part by part, because `?:` on a struct selects an address and so forces it out of registers.
template <class Real>
KILN_DEVICE Complex<Real> select(bool condition, Complex<Real> if_true, Complex<Real> if_false) {
  return {select(condition, if_true.real, if_false.real),
          select(condition, if_true.imaginary, if_false.imaginary)};
}

template <class Real>
KILN_DEVICE bool equals(Real value, int integer) {
  return value == static_cast<Real>(integer);
}

template <class Real>
KILN_DEVICE bool equals(Complex<Real> value, int integer) {
  return equals(value.real, integer) && equals(value.imaginary, 0);
}

template <class Real>
KILN_DEVICE Complex<Real> shuffle_xor(Complex<Real> value, int mask) {
  return {shuffle_xor(value.real, mask), shuffle_xor(value.imaginary, mask)};
}

template <class Real>
KILN_DEVICE Complex<Real> settled(Complex<Real> value) {
  return {settled(value.real), settled(value.imaginary)};
}

/// Of the larger part.
template <class Real>
KILN_DEVICE Real size_of(Real value) {
  return value < 0 ? -value : value;
}

template <class Real>
KILN_DEVICE Real size_of(Complex<Real> value) {
  return greatest(size_of(value.real), size_of(value.imaginary));
}

template <class Real>
KILN_DEVICE Real reciprocal(Real value) {
  return 1 / value;
}

/// Scaled first, so that the squares stay in range.
template <class Real>
KILN_DEVICE Complex<Real> reciprocal(Complex<Real> value) {
  const Real scale = 1 / size_of(value);
  const Complex<Real> scaled = conjugate_if(true, value * scale);
  const Real square = scaled.real * scaled.real + scaled.imaginary * scaled.imaginary;
  return select(scale == 0, Complex<Real>{}, scaled * (scale / square));
}

template <class T>
KILN_DEVICE T read_scalar(const ScalarArgument& argument) {
  // One of the two is zero. A choice between them would become one of addresses, which needs scratch memory.
  T pointed{};
  if (argument.pointer) pointed = *static_cast<const T*>(argument.pointer);
  return *reinterpret_cast<const T*>(argument.bytes) + pointed;
}

/// Consecutive elements that move in as few accesses as `Alignment` allows.
template <class T, int Count, int Alignment = sizeof(T) * Count>
struct alignas(Alignment) Pack {
  T elements[Count];
};

}  // namespace kiln
