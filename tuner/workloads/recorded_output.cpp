#include "tuner/workloads/recorded_output.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace kiln::tuner {
namespace {

using user::ValueType;

double usual_tolerance(ValueType type) {
  if (type == ValueType::f64 || type == ValueType::c64) return 1e-11;
  if (type == ValueType::f16 || type == ValueType::bf16) return 2e-2;
  return 1e-4;
}

template <class T>
std::span<const T> values_in(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T)};
}

template <class T>
bool is_poison(const T& value) {
  return std::ranges::count(bytes_of(value), std::byte{Arrays::poison}) == sizeof(T);
}

template <class T>
std::string to_text(T value) {
  const user::Number number = user::number_of(value);
  if (is_poison(value)) return "unwritten";
  if (std::is_integral_v<T>) return fmt::format("{:.0f}", number.real());
  return is_complex<T> ? fmt::format("{:.9g}{:+.9g}i", number.real(), number.imag())
                       : fmt::format("{:.9g}", number.real());
}

/// Of two values whose bytes differ.
template <class T>
double relative_error(T value, T expected, double modest_size) {
  if (std::is_integral_v<T> || is_poison(value) || is_poison(expected)) return INFINITY;
  if (std::isnan(size_of(widen(value))) && std::isnan(size_of(widen(expected)))) return 0;
  const double distance = size_of(widen(value) - widen(expected));
  return distance == 0 ? 0 : distance / (size_of(widen(expected)) + modest_size);
}

}  // namespace

RecordedOutput::RecordedOutput(std::string name, ValueType type, std::span<const std::byte> bytes,
                               std::optional<double> tolerance)
    : name_(std::move(name)),
      type_(type),
      bytes_(bytes.begin(), bytes.end()),
      tolerance_(tolerance.value_or(usual_tolerance(type))) {
  user::with_host_type(type_, [&]<class T>(T /*zero*/) {
    const std::span<const T> values = values_in<T>(bytes_);
    const auto is_number = [](T value) { return !is_poison(value) && std::isfinite(size_of(widen(value))); };
    has_number_ = std::ranges::any_of(values, is_number);
    constexpr std::int64_t samples = 1 << 12;
    Random random(1);
    std::vector<double> sizes;
    for (std::int64_t i = 0; i < samples && !values.empty(); ++i)
      if (const T value = values.begin()[random.below(std::ssize(values))];
          is_number(value) && size_of(widen(value)) > 0)
        sizes.push_back(size_of(widen(value)));
    // The lower quartile, since masks of huge values would let a mean or a median excuse anything.
    std::ranges::sort(sizes);
    if (!sizes.empty()) modest_size_ = sizes[sizes.size() / 4];
  });
}

bool RecordedOutput::is_untouched() const {
  return std::ranges::all_of(bytes_, [](std::byte byte) { return byte == std::byte{Arrays::poison}; });
}

Verdict RecordedOutput::judge(const Arrays::Part& part, double slack) const {
  const std::span<const std::byte> recorded = std::span(bytes_).subspan(part.offset, part.bytes.size());
  if (recorded.empty() || std::memcmp(recorded.data(), part.bytes.data(), recorded.size()) == 0) return {};
  return user::with_host_type(type_, [&]<class T>(T /*zero*/) -> Verdict {
    const std::span<const T> values = values_in<T>(part.bytes);
    const std::span<const T> expected = values_in<T>(recorded);
    double worst = 0;
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (std::ranges::equal(bytes_of(values[i]), bytes_of(expected[i]))) continue;
      const double error = relative_error(values[i], expected[i], modest_size_);
      if (std::isfinite(error)) worst = std::max(worst, error);
      if (error <= slack * tolerance_) continue;
      return {Failure{is_poison(values[i]) ? outcome::unwritten : outcome::wrong_value,
                      fmt::format("{}[{}] is {}, but should be {}", name_, part.offset / sizeof(T) + i,
                                  to_text(values[i]), to_text(expected[i]))},
              worst};
    }
    return {std::nullopt, worst};
  });
}

}  // namespace kiln::tuner
