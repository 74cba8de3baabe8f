#include "tuner/workloads/reference.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstring>
#include <limits>

#include "tuner/workloads/arrays.hpp"

namespace kiln::tuner {
namespace {

std::string to_text(std::complex<double> value) {
  return value.imag() == 0 ? fmt::format("{:.9g}", value.real())
                           : fmt::format("{:.9g}{:+.9g}i", value.real(), value.imag());
}

template <class Real>
std::optional<Failure> find_unusable(std::span<const std::byte> output, std::size_t element_bytes) {
  Real poison;
  std::memset(&poison, Arrays::poison, sizeof(poison));
  const std::span parts(reinterpret_cast<const Real*>(output.data()), output.size() / sizeof(Real));
  const auto unusable = std::ranges::find_if(parts, [&](Real part) { return !(std::abs(part) < poison); });
  if (unusable == parts.end()) return std::nullopt;
  const std::size_t element =
      static_cast<std::size_t>(unusable - parts.begin()) * sizeof(Real) / element_bytes;
  if (*unusable == poison)
    return Failure{outcome::unwritten, fmt::format("left element {} unwritten", element)};
  return Failure{outcome::wrong_value, fmt::format("element {} is {}", element, *unusable)};
}

}  // namespace

ScalarBytes scalar_bytes(const ElementType& type, double value) {
  ScalarBytes bytes{};
  with_host_type(type, [&](auto zero) {
    std::ranges::copy(bytes_of(static_cast<decltype(std::real(zero))>(value)), bytes.begin());
  });
  return bytes;
}

double Reference::tolerance() const {
  const double epsilon = type->alignment() == sizeof(float) ? std::numeric_limits<float>::epsilon()
                                                            : std::numeric_limits<double>::epsilon();
  return epsilon * (8 + std::sqrt(static_cast<double>(terms)));
}

Verdict Reference::judge(std::span<const std::byte> output) const {
  return with_host_type(*type, [&]<class T>(T zero) -> Verdict {
    if (auto failure = find_unusable<decltype(std::real(zero))>(output, sizeof(T)))
      return {std::move(failure)};
    const auto* values = reinterpret_cast<const T*>(output.data());
    const double allowed = tolerance();
    // Below the normal numbers, rounding errors stop shrinking with the value.
    const double least_magnitude = std::numeric_limits<decltype(std::real(zero))>::min();
    double worst = 0;
    for (const Expected& expected : elements) {
      const std::complex<double> value(values[expected.element]);
      const std::complex<double> difference = value - expected.value;
      const double distance = std::abs(difference.real()) + std::abs(difference.imag());
      const double magnitude = std::max(expected.magnitude, least_magnitude);
      if (distance <= worst * magnitude) continue;
      worst = distance / magnitude;
      if (worst > allowed)
        return {
            Failure{outcome::wrong_value, fmt::format("element {} is {}, but should be {}", expected.element,
                                                      to_text(value), to_text(expected.value))},
            worst};
    }
    return {std::nullopt, worst};
  });
}

}  // namespace kiln::tuner
