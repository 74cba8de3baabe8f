#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "tuner/search/gaussian_process.hpp"
#include "tuner/search/prior.hpp"

namespace kiln::tuner {

/// Decides the order in which candidates are measured. The same seed and reports give the same order.
class Search {
 public:
  /// `evidence` is ordered from the most to the least closely related. Neither span is kept.
  Search(std::span<const Point> candidates, std::span<const Evidence> evidence, std::uint64_t seed);

  /// The index of the candidate to measure next, or nothing once all have been handed out or reported.
  /// Many proposals may await their report at once.
  std::optional<std::size_t> propose();

  /// Takes a candidate's time, or nothing if it failed. It need not have been proposed.
  /// Only a candidate's first report counts.
  void report(std::size_t candidate, std::optional<double> time);

 private:
  enum class State : std::uint8_t { untried, outstanding, reported };

  std::vector<float> scores() const;
  std::vector<float> upper_bounds() const;
  void add_to_model(std::size_t candidate);
  void forget_one_member();

  Prior prior_;
  GaussianProcess model_;  // its members are the reported ones, oldest first, then the outstanding ones
  std::size_t reported_members_ = 0;
  std::vector<State> states_;
  std::vector<double> speeds_;
  std::vector<float> jitter_;  // fixed for each candidate, from 0 to 1
};

}  // namespace kiln::tuner
