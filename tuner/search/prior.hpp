#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace kiln::tuner {

/// A value for each tunable, in one fixed order.
using Point = std::vector<int>;

struct Timing {
  Point point;
  std::optional<double> time;  // empty if the variant failed
};

/// What was measured on one other problem or GPU. Its times compare only with each other, and its points
/// need not be candidates.
using Evidence = std::vector<Timing>;

/// The inverse of a time. Zero for a failure, and for a time that is not a positive number.
double speed_of(std::optional<double> time);

/// What is believed of the candidates before any is measured: which are good, and which behave alike.
class Prior {
 public:
  Prior(std::span<const Point> candidates, std::span<const Evidence> evidence);

  const std::vector<float>& mean() const { return mean_; }
  std::vector<float> variance() const;
  std::vector<float> covariance_with(std::size_t candidate) const;

 private:
  struct Tunable {
    std::vector<int> values;            // distinct and ascending
    std::vector<std::size_t> level_of;  // for each candidate, an index into `values`

    std::size_t nearest_level(int value) const;
    std::vector<float> similarity_to(std::size_t level) const;
  };

  std::vector<float> estimate_speeds(std::span<const Point> candidates, const Evidence& evidence) const;
  std::vector<float> guess_speeds(std::span<const Timing* const> timings, std::vector<float> residuals) const;

  std::vector<Tunable> tunables_;
  std::vector<std::vector<float>> opinions_;  // for each evidence set, a centred score for each candidate
  std::vector<float> mean_;
};

}  // namespace kiln::tuner
