#include "tuner/search/gaussian_process.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>

namespace kiln::tuner {
namespace {

constexpr std::size_t size = 51;
constexpr float noise = 0.04f;

std::vector<float> covariance_with(std::size_t candidate) {
  std::vector<float> covariance(size);
  for (std::size_t i = 0; i < size; ++i)
    covariance[i] = std::exp(-std::abs(static_cast<float>(i) - static_cast<float>(candidate)) / 20);
  return covariance;
}

GaussianProcess conditioned_on(const std::vector<std::size_t>& members) {
  GaussianProcess model(std::vector<float>(size, 1), noise);
  for (const std::size_t member : members) model.add(member, covariance_with(member));
  return model;
}

TEST(GaussianProcess, MatchesTheClosedFormForTwoObservations) {
  const GaussianProcess model = conditioned_on({10, 30});
  const std::vector<float> values{1, 3};
  // Candidate 20 lies midway, so by symmetry both observations get the same weight.
  const float weight = std::exp(-0.5f) / (1 + noise + std::exp(-1.0f));
  EXPECT_NEAR(model.mean(std::vector<float>(size), values)[20], weight * 4, 1e-5);
  EXPECT_NEAR(model.variance()[20], 1 - 2 * weight * std::exp(-0.5f), 1e-5);
}

TEST(GaussianProcess, DoesNotDriftFromAFreshFitOverManyUpdates) {
  GaussianProcess model = conditioned_on({0, 5, 10, 15, 20, 25, 30, 35});
  const std::vector<float> values{1, -2, 0, 3, 1, 1, -1, 2};
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the test must repeat
  for (int step = 0; step < 20000; ++step) {
    const std::size_t candidate = random() % size;
    if (std::ranges::contains(model.members(), candidate)) continue;
    model.remove(random() % values.size());
    model.add(candidate, covariance_with(candidate));
    model.move(values.size() - 1, random() % values.size());
  }
  const GaussianProcess fresh = conditioned_on(model.members());
  const std::vector<float> mean = model.mean(std::vector<float>(size), values);
  const std::vector<float> fresh_mean = fresh.mean(std::vector<float>(size), values);
  for (std::size_t i = 0; i < size; ++i) {
    EXPECT_NEAR(mean[i], fresh_mean[i], 1e-3);
    EXPECT_NEAR(model.variance()[i], fresh.variance()[i], 1e-3);
  }
}

}  // namespace
}  // namespace kiln::tuner
