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

template <class T>
std::optional<Failure> find_unusable(std::span<const T> values, std::size_t first) {
  T poison;
  std::memset(static_cast<void*>(&poison), Arrays::poison, sizeof(poison));
  const double limit = std::fmin(std::real(widen(poison)), HUGE_VAL);
  const auto unusable = std::ranges::find_if(values, [&](T value) {
    return !(std::abs(std::real(widen(value))) < limit && std::abs(std::imag(widen(value))) < limit);
  });
  if (unusable == values.end()) return std::nullopt;
  const std::size_t element = first + static_cast<std::size_t>(unusable - values.begin());
  if (std::ranges::equal(bytes_of(*unusable), bytes_of(poison)))
    return Failure{outcome::unwritten, fmt::format("left element {} unwritten", element)};
  return Failure{outcome::wrong_value, fmt::format("element {} is {}", element, to_text(widen(*unusable)))};
}

/// The most that rounding a float to the type can change it.
double storage_error(const ElementType& type, double size) {
  if (!type.is_16_bit()) return 0;
  return type.datatype == kiln_datatype_f16_r ? std::max(0x1p-11 * size, 0x1p-25)
                                              : std::max(0x1p-8 * size, 0x1p-134);
}

}  // namespace

double Reference::tolerance() const {
  const double epsilon = type->is_double_precision() ? std::numeric_limits<double>::epsilon()
                                                     : std::numeric_limits<float>::epsilon();
  return epsilon * (8 + std::sqrt(static_cast<double>(terms)));
}

Verdict Reference::judge(std::span<const std::byte> output, std::size_t offset, double slack) const {
  return with_host_type(*type, [&]<class T>(T /*zero*/) -> Verdict {
    const std::span values(reinterpret_cast<const T*>(output.data()), output.size() / sizeof(T));
    const std::size_t first = offset / sizeof(T);
    if (auto failure = find_unusable(values, first)) return {std::move(failure)};
    const double allowed = slack * tolerance();
    // Below the normal numbers, rounding errors stop shrinking with the value.
    const double least_magnitude =
        type->is_double_precision() ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
    const auto from = [this](std::size_t element) {
      return std::ranges::lower_bound(elements, element, {}, &Expected::element);
    };
    double worst = 0;
    for (const Expected& expected : std::span(from(first), from(first + values.size()))) {
      const std::complex<double> value = widen(values[expected.element - first]);
      const double distance = size_of(value - expected.value);
      const double magnitude = std::max(expected.magnitude, least_magnitude);
      worst = std::max(worst, distance / magnitude);
      if (distance > allowed * magnitude + storage_error(*type, size_of(value)))
        return {
            Failure{outcome::wrong_value, fmt::format("element {} is {}, but should be {}", expected.element,
                                                      to_text(value), to_text(expected.value))},
            worst};
    }
    return {std::nullopt, worst};
  });
}

}  // namespace kiln::tuner
