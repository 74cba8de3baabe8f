#pragma once

#include <complex>
#include <optional>
#include <span>
#include <vector>

#include "tuner/failure.hpp"
#include "tuner/workloads/values.hpp"

namespace kiln::tuner {

/// Beyond either, a reference is a sample.
constexpr std::int64_t most_reference_products = 1 << 26;
constexpr std::int64_t most_reference_elements = 1 << 20;

inline double size_of(std::complex<double> value) { return std::abs(value.real()) + std::abs(value.imag()); }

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
  /// The length of the longest sum.
  std::int64_t terms = 0;
  /// In ascending order.
  std::vector<Expected> elements{};

  /// Rounding errors add up like a random walk.
  double tolerance() const;
  /// Elements outside the sample must still be written and finite. `output` may be the part from byte
  /// `offset`.
  Verdict judge(std::span<const std::byte> output, std::size_t offset = 0, double slack = 1) const;
};

/// One element of alpha * A * B + beta * C.
template <class T>
class SumOfProducts {
 public:
  void add(T a, T b) {
    const Wide product = widen(a) * widen(b);
    sum_ += product;
    magnitude_ += size_of(product);
  }

  Expected expected(std::size_t element, double alpha, double beta, T old) const {
    const Wide kept = beta * widen(old);
    return {element, alpha * sum_ + kept, std::abs(alpha) * magnitude_ + size_of(kept)};
  }

 private:
  using Wide = decltype(widen(T{}));

  Wide sum_{};
  double magnitude_ = 0;
};

}  // namespace kiln::tuner
