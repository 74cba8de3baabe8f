// Element types on the host.
#pragma once

#include <algorithm>
#include <bit>
#include <complex>
#include <kiln/half.hpp>
#include <span>
#include <vector>

#include "runtime/ops/operands.hpp"
#include "tuner/random.hpp"

namespace kiln::tuner {

/// Calls `action` with a zero of the host type that has the element type's layout, which is not of 16 bits.
template <class Action>
auto with_compute_type(const ElementType& type, Action action) {
  if (type.datatype == kiln_datatype_f32_r) return action(float{});
  if (type.datatype == kiln_datatype_f64_r) return action(double{});
  if (type.datatype == kiln_datatype_f32_c) return action(std::complex<float>{});
  return action(std::complex<double>{});
}

/// The same for any element type.
template <class Action>
auto with_host_type(const ElementType& type, Action action) {
  if (type.datatype == kiln_datatype_f16_r) return action(Half{});
  if (type.datatype == kiln_datatype_bf16_r) return action(BFloat16{});
  return with_compute_type(type, action);
}

template <class T>
constexpr bool is_complex = requires(T value) { value.imag(); };

/// The compiler's conversion runs in software, and would take most of a reference's time.
inline float look_up(Half value) {
  static const std::vector<float> table = [] {
    std::vector<float> all(1 << 16);
    for (std::size_t bits = 0; bits < all.size(); ++bits)
      all[bits] = static_cast<float>(std::bit_cast<Half>(static_cast<std::uint16_t>(bits)));
    return all;
  }();
  return table[value.bits];
}

/// Exactly, as a double or a complex one.
template <class T>
auto widen(T value) {
  if constexpr (is_complex<T>) {
    return std::complex<double>(value);
  } else if constexpr (std::is_same_v<T, Half>) {
    return double{look_up(value)};
  } else {
    return static_cast<double>(static_cast<std::conditional_t<sizeof(T) == 2, float, T>>(value));
  }
}

/// Rounds. A real type drops the imaginary part.
template <class T>
T narrow(std::complex<double> value) {
  if constexpr (is_complex<T>) {
    return T(value);
  } else {
    return T(static_cast<std::conditional_t<sizeof(T) == 2, float, T>>(value.real()));
  }
}

/// Each part is in [-1, 1].
template <class T>
std::vector<T> random_values(std::int64_t count, Random& random) {
  std::vector<T> values(static_cast<std::size_t>(count));
  for (T& value : values) value = narrow<T>({random.signed_unit(), is_complex<T> ? random.signed_unit() : 0});
  return values;
}

struct alignas(16) ScalarBytes : std::array<std::byte, 16> {};

/// A real alpha or beta, as a call of this type takes it.
inline ScalarBytes scalar_bytes(const ElementType& type, double value) {
  ScalarBytes bytes{};
  with_compute_type(type.compute(), [&]<class T>(T /*zero*/) {
    const T scalar = narrow<T>(value);
    std::ranges::copy(std::as_bytes(std::span(&scalar, 1)), bytes.begin());
  });
  return bytes;
}

}  // namespace kiln::tuner
