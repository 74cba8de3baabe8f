#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "runtime/ops/operands.hpp"
#include "tuner/failure.hpp"

namespace kiln::tuner {

struct Verdict {
  std::optional<Failure> failure;
  /// The largest difference from the reference, relative to the sum of the terms' magnitudes.
  double error = 0;
};

struct Expected {
  std::size_t element;
  std::complex<double> value;
  /// The sum of the magnitudes of its terms, which is what rounding errors scale with.
  double magnitude;
};

/// What the CPU computed for an output, in double precision: every element, or a sample of a large one.
struct Reference {
  const ElementType* type = nullptr;
  /// The length of each sum.
  std::int64_t terms = 0;
  std::vector<Expected> elements{};

  /// Rounding errors add up like a random walk.
  double tolerance() const;
  /// Elements outside the sample must still be written and finite.
  Verdict judge(std::span<const std::byte> output) const;
};

using ScalarBytes = std::array<std::byte, 16>;

/// A real alpha or beta, as a call of this type takes it.
ScalarBytes scalar_bytes(const ElementType& type, double value);

/// Calls `action` with a zero of the host type that has the element type's layout.
template <class Action>
auto with_host_type(const ElementType& type, Action action) {
  if (type.datatype == kiln_datatype_f32_r) return action(float{});
  if (type.datatype == kiln_datatype_f64_r) return action(double{});
  if (type.datatype == kiln_datatype_f32_c) return action(std::complex<float>{});
  return action(std::complex<double>{});
}

}  // namespace kiln::tuner
