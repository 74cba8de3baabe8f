#pragma once

#include <vector>

namespace kiln::tuner {

/// The sample at this share of the way from the smallest to the largest.
double quantile(std::vector<double> samples, double share);

inline double median(const std::vector<double>& samples) { return quantile(samples, 0.5); }

struct Estimate {
  double time;
  /// The standard error, relative to the time.
  double noise;

  /// Of the ratio of two times.
  double noise_against(const Estimate& other) const;
  /// Faster by more than chance explains, and by enough to matter.
  bool beats(const Estimate& other) const;
};

/// Interference only adds time, so samples far above the fastest tenth are left out.
Estimate estimate(const std::vector<double>& samples);

}  // namespace kiln::tuner
