#pragma once

#include <cstddef>
#include <span>
#include <vector>

namespace kiln::tuner {

/// A Gaussian process over a fixed set of candidates, conditioned on an ordered list of them, its members.
/// It keeps the Cholesky factor solved against every candidate, so that no call needs a refit: each costs
/// at most members x candidates.
class GaussianProcess {
 public:
  /// `variance` is each candidate's before any observation, and `noise` that of an observation.
  GaussianProcess(std::vector<float> variance, float noise);

  const std::vector<std::size_t>& members() const { return members_; }

  /// Depends only on who the members are, so it already counts those whose value is not known yet.
  const std::vector<float>& variance() const { return variance_; }

  /// Updates `prior_mean` with the values observed at the first `values.size()` members.
  std::vector<float> mean(std::vector<float> prior_mean, std::span<const float> values) const;

  /// Appends a member, given its prior covariance with every candidate.
  void add(std::size_t candidate, std::vector<float> covariance);

  void move(std::size_t from_position, std::size_t to_position);
  void remove(std::size_t position);

 private:
  void swap_with_next(std::size_t position);

  float noise_;
  std::vector<float> variance_;
  std::vector<std::size_t> members_;
  // With L the Cholesky factor of the members' noisy covariance, these are the diagonal of L and the rows of
  // inverse(L) * covariance(members, candidates). Below the diagonal, L[i][j] is rows_[j][members_[i]].
  std::vector<float> diagonal_;
  std::vector<std::vector<float>> rows_;
};

}  // namespace kiln::tuner
