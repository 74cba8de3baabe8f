// How the arguments that a JSON file declares reach the parameters of a user's kernel.
#pragma once

#include "common/platform.hip"

namespace kiln::passing {

struct NoParameter {};

template <int Index, class... Parameters>
struct Picked {
  using Type = NoParameter;
};

template <int Index, class First, class... Rest>
struct Picked<Index, First, Rest...> {
  using Type = Choose<Index == 0, First, typename Picked<Index - 1, Rest...>::Type>;
};

template <class Function>
struct Signature;

template <class... Parameters>
struct Signature<void(Parameters...)> {
  static constexpr int parameter_count = sizeof...(Parameters);
  template <int Index>
  using At = typename Picked<Index, Parameters...>::Type;
};

template <class... Parameters>
struct Signature<void(Parameters...) noexcept> : Signature<void(Parameters...)> {};

template <class Function, int Index>
using ParameterAt = typename Signature<Function>::template At<Index>;

template <class T, class Other>
constexpr bool is_same = false;

template <class T>
constexpr bool is_same<T, T> = true;

template <class T>
constexpr bool is_real =
    is_same<const volatile T, const volatile float> || is_same<const volatile T, const volatile double>;

template <class T>
constexpr bool is_structure = __is_class(T) || __is_union(T);

template <class T>
constexpr bool is_whole = !is_real<T> && !is_structure<T>;

template <class T>
constexpr bool is_whole<T*> = false;

/// A scalar must arrive with its value: as the same kind of number, and no narrower.
template <class Declared, class Parameter>
struct Passing {
  static constexpr bool is_sound =
      is_same<Declared, Parameter> ||
      (((is_real<Declared> && is_real<Parameter>) || (is_whole<Declared> && is_whole<Parameter>)) &&
       sizeof(Parameter) >= sizeof(Declared));

  static KILN_DEVICE Parameter of(Declared value) {
    if constexpr (is_sound) return static_cast<Parameter>(value);
    return {};
  }
};

/// An array's elements may be spelled another way, as `long` or `char`, or be taken as structures such as
/// float4.
template <class Declared, class Element>
struct Passing<Declared*, Element*> {
  static constexpr bool is_void = is_same<const Element, const void>;
  static constexpr bool is_sound =
      is_void || is_structure<Element> ||
      (sizeof(Choose<is_void, char, Element>) == sizeof(Declared) && is_real<Element> == is_real<Declared> &&
       is_whole<Element> == is_whole<Declared>);

  static KILN_DEVICE Element* of(Declared* values) { return reinterpret_cast<Element*>(values); }
};

}  // namespace kiln::passing
