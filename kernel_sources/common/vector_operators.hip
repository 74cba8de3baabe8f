// HIP's arithmetic on float4 and its like, which NVRTC and the emulator lack. As there, the operators are
// templates, so that a user's own take precedence.
#pragma once

#include "common/platform.hip"

#ifdef KILN_EMULATOR
#include "common/emulator_hip.hip"
#endif

namespace kiln {

template <class Vector>
struct VectorParts {};

#define KILN_VECTOR_PARTS(name)                          \
  template <>                                            \
  struct VectorParts<name##2> {                          \
    using Part = name;                                   \
  };                                                     \
  template <>                                            \
  struct VectorParts<name##3> : VectorParts<name##2> {}; \
  template <>                                            \
  struct VectorParts<name##4> : VectorParts<name##2> {};

KILN_VECTOR_PARTS(int)
KILN_VECTOR_PARTS(float)
KILN_VECTOR_PARTS(double)

template <class Vector, class Combine>
KILN_DEVICE Vector& combine_parts(Vector& into, const Vector& other, Combine combine) {
  constexpr int count = sizeof(Vector) / sizeof(into.x);
  combine(into.x, other.x);
  combine(into.y, other.y);
  if constexpr (count > 2) combine(into.z, other.z);
  if constexpr (count > 3) combine(into.w, other.w);
  return into;
}

template <class Vector, class Part>
KILN_DEVICE Vector all_parts(Part value) {
  Vector vector{};
  return combine_parts(vector, vector, [=](Part& part, Part /*unused*/) { part = value; });
}

}  // namespace kiln

// NOLINTBEGIN(bugprone-macro-parentheses): `sign` is an operator.
#define KILN_VECTOR_OPERATOR(sign, assignment)                                                     \
  template <class Vector, class Part = typename kiln::VectorParts<Vector>::Part>                   \
  KILN_DEVICE Vector& operator assignment(Vector& a, const Vector& b) {                            \
    return kiln::combine_parts(a, b, [](Part& x, Part y) { x assignment y; });                     \
  }                                                                                                \
  template <class Vector>                                                                          \
  KILN_DEVICE Vector& operator assignment(Vector& a, typename kiln::VectorParts<Vector>::Part b) { \
    return a assignment kiln::all_parts<Vector>(b);                                                \
  }                                                                                                \
  template <class Vector, class = typename kiln::VectorParts<Vector>::Part>                        \
  KILN_DEVICE Vector operator sign(Vector a, const Vector& b) {                                    \
    return a assignment b;                                                                         \
  }                                                                                                \
  template <class Vector>                                                                          \
  KILN_DEVICE Vector operator sign(Vector a, typename kiln::VectorParts<Vector>::Part b) {         \
    return a assignment b;                                                                         \
  }                                                                                                \
  template <class Vector>                                                                          \
  KILN_DEVICE Vector operator sign(typename kiln::VectorParts<Vector>::Part a, const Vector& b) {  \
    return kiln::all_parts<Vector>(a) sign b;                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

KILN_VECTOR_OPERATOR(+, +=)
KILN_VECTOR_OPERATOR(-, -=)
KILN_VECTOR_OPERATOR(*, *=)
KILN_VECTOR_OPERATOR(/, /=)
