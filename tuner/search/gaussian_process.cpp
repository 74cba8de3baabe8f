#include "tuner/search/gaussian_process.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

namespace kiln::tuner {
namespace {

// Most of the search's time goes into these two loops. They work in blocks because GCC vectorises at -O2 only
// if the length is fixed and the loads come before the stores.
using Block = std::array<float, 4>;

void add_scaled(std::span<float> sum, float scale, std::span<const float> term) {
  std::size_t i = 0;
  for (Block block{}; i + block.size() <= sum.size(); i += block.size()) {
    for (std::size_t j = 0; j < block.size(); ++j) block[j] = sum[i + j] + scale * term[i + j];
    for (std::size_t j = 0; j < block.size(); ++j) sum[i + j] = block[j];
  }
  for (; i < sum.size(); ++i) sum[i] += scale * term[i];
}

void reflect(std::span<float> upper, std::span<float> lower, float cosine, float sine) {
  std::size_t i = 0;
  for (Block u{}, l{}; i + u.size() <= upper.size(); i += u.size()) {
    for (std::size_t j = 0; j < u.size(); ++j) u[j] = upper[i + j];
    for (std::size_t j = 0; j < u.size(); ++j) l[j] = lower[i + j];
    for (std::size_t j = 0; j < u.size(); ++j) upper[i + j] = cosine * u[j] + sine * l[j];
    for (std::size_t j = 0; j < u.size(); ++j) lower[i + j] = sine * u[j] - cosine * l[j];
  }
  for (; i < upper.size(); ++i)
    lower[i] = sine * std::exchange(upper[i], cosine * upper[i] + sine * lower[i]) - cosine * lower[i];
}

}  // namespace

GaussianProcess::GaussianProcess(std::vector<float> variance, float noise)
    : noise_(noise), variance_(std::move(variance)) {}

std::vector<float> GaussianProcess::mean(std::vector<float> prior_mean, std::span<const float> values) const {
  for (std::size_t i = 0; i < values.size(); ++i)
    add_scaled(prior_mean, (values[i] - prior_mean[members_[i]]) / diagonal_[i], rows_[i]);
  return prior_mean;
}

void GaussianProcess::add(std::size_t candidate, std::vector<float> covariance) {
  for (const auto& row : rows_) add_scaled(covariance, -row[candidate], row);
  const float pivot = std::sqrt(std::max(covariance[candidate], 0.0f) + noise_);
  for (std::size_t i = 0; i < covariance.size(); ++i) {
    covariance[i] /= pivot;
    variance_[i] -= covariance[i] * covariance[i];
  }
  members_.push_back(candidate);
  diagonal_.push_back(pivot);
  rows_.push_back(std::move(covariance));
}

void GaussianProcess::move(std::size_t from_position, std::size_t to_position) {
  for (; from_position < to_position; ++from_position) swap_with_next(from_position);
  for (; from_position > to_position; --from_position) swap_with_next(from_position - 1);
}

void GaussianProcess::remove(std::size_t position) {
  move(position, members_.size() - 1);
  for (std::size_t i = 0; i < variance_.size(); ++i) variance_[i] += rows_.back()[i] * rows_.back()[i];
  members_.pop_back();
  diagonal_.pop_back();
  rows_.pop_back();
}

// Swapping two members puts one entry above the factor's diagonal, and a Givens reflection clears it.
void GaussianProcess::swap_with_next(std::size_t position) {
  const std::size_t next = position + 1;
  const std::span<float> upper = rows_[position];
  const std::span<float> lower = rows_[next];
  const float pivot = std::hypot(upper[members_[next]], diagonal_[next]);
  const float cosine = upper[members_[next]] / pivot;
  const float sine = diagonal_[next] / pivot;
  reflect(upper, lower, cosine, sine);
  diagonal_[next] = sine * diagonal_[position];
  diagonal_[position] = pivot;
  std::swap(members_[position], members_[next]);
}

}  // namespace kiln::tuner
