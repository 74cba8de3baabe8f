// The types that a user's kernel may take.
#pragma once

#include <kiln/kernel.hpp>
#include <limits>

namespace kiln::user {

using untyped::ValueType;

struct TypeFacts {
  const char* name;
  /// In device code.
  const char* spelling;
  std::size_t bytes;
  std::size_t alignment;
};

/// In the order of ValueType.
inline constexpr std::array<TypeFacts, 14> value_types{{{"f32", "float", 4, 4},
                                                        {"f64", "double", 8, 8},
                                                        {"c32", "kiln::c32", 8, 4},
                                                        {"c64", "kiln::c64", 16, 8},
                                                        {"f16", "kiln::f16", 2, 2},
                                                        {"bf16", "kiln::bf16", 2, 2},
                                                        {"i8", "signed char", 1, 1},
                                                        {"u8", "unsigned char", 1, 1},
                                                        {"i16", "short", 2, 2},
                                                        {"u16", "unsigned short", 2, 2},
                                                        {"i32", "int", 4, 4},
                                                        {"u32", "unsigned", 4, 4},
                                                        {"i64", "long long", 8, 8},
                                                        {"u64", "unsigned long long", 8, 8}}};

inline const TypeFacts& facts_of(ValueType type) { return value_types[static_cast<std::size_t>(type)]; }
inline bool is_integer(ValueType type) { return type >= ValueType::i8; }
inline bool is_complex(ValueType type) { return type == ValueType::c32 || type == ValueType::c64; }

/// Calls `action` with a zero of the host type that has the type's layout.
template <class Action>
auto with_host_type(ValueType type, Action action) {
  switch (type) {
    case ValueType::f32:
      return action(float{});
    case ValueType::f64:
      return action(double{});
    case ValueType::c32:
      return action(std::complex<float>{});
    case ValueType::c64:
      return action(std::complex<double>{});
    case ValueType::f16:
      return action(Half{});
    case ValueType::bf16:
      return action(BFloat16{});
    case ValueType::i8:
      return action(std::int8_t{});
    case ValueType::u8:
      return action(std::uint8_t{});
    case ValueType::i16:
      return action(std::int16_t{});
    case ValueType::u16:
      return action(std::uint16_t{});
    case ValueType::i32:
      return action(std::int32_t{});
    case ValueType::u32:
      return action(std::uint32_t{});
    case ValueType::i64:
      return action(std::int64_t{});
    default:
      return action(std::uint64_t{});
  }
}

/// Holds any value of any of the types exactly.
using Number = std::complex<long double>;

template <class T>
Number number_of(T value) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<long double>(value);
  } else if constexpr (sizeof(T) == 2) {
    return static_cast<long double>(static_cast<float>(value));
  } else {
    return Number(value);
  }
}

/// Rounds. An integer type must be able to hold the number.
template <class T>
T number_as(Number number) {
  if constexpr (std::is_arithmetic_v<T>) {
    return static_cast<T>(number.real());
  } else if constexpr (sizeof(T) == 2) {
    return T(static_cast<float>(number.real()));
  } else {
    return T(number);
  }
}

/// The least and the largest value of a type, or for one that is no integer of a double.
inline std::pair<long double, long double> range_of(ValueType type) {
  return with_host_type(type, []<class T>(T /*zero*/) {
    using Limits = std::numeric_limits<std::conditional_t<std::is_integral_v<T>, T, double>>;
    return std::pair<long double, long double>(Limits::lowest(), Limits::max());
  });
}

}  // namespace kiln::user
