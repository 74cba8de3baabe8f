#include "tuner/measure/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace kiln::tuner {
namespace {

constexpr double outlier_factor = 1.25;
constexpr double standard_errors = 3;
constexpr double least_gain = 0.01;

}  // namespace

double quantile(std::vector<double> samples, double share) {
  const auto position =
      samples.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(samples.size() - 1));
  std::ranges::nth_element(samples, position);
  return *position;
}

double Estimate::noise_against(const Estimate& other) const { return std::hypot(noise, other.noise); }

bool Estimate::beats(const Estimate& other) const {
  return time * (1 + std::max(least_gain, standard_errors * noise_against(other))) < other.time;
}

Estimate estimate(const std::vector<double>& samples) {
  std::vector<double> kept = samples;
  std::erase_if(kept,
                [limit = outlier_factor * quantile(samples, 0.1)](double sample) { return sample > limit; });
  // A spread cannot be told from so few, so none of them is trusted over the rest.
  if (kept.size() < 3) kept = samples;
  const auto count = static_cast<double>(kept.size());
  const double mean = std::reduce(kept.begin(), kept.end()) / count;
  double squares = 0;
  for (const double sample : kept) squares += (sample - mean) * (sample - mean);
  return {mean, std::sqrt(squares / std::max(count - 1, 1.0) / count) / mean};
}

}  // namespace kiln::tuner
