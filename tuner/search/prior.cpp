#include "tuner/search/prior.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <set>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace kiln::tuner {
namespace {

// In the units of the search's scores, which have a variance of one.
constexpr float offset_variance = 1;
constexpr float opinion_weight = 2.5f;
constexpr float opinion_weight_variance = 2.5f;
constexpr float relatedness_decay = 0.8f;

// Even the largest change of one tunable keeps what was learnt about the others.
constexpr float least_similarity = 0.5f;
// Warps, banks and cache lines make powers of two behave unlike the values between them.
constexpr float power_of_two_mismatch = 0.7f;

// Several partial steps keep the first tunable from claiming effects that it shares with the others.
constexpr std::size_t fitting_sweeps = 3;
constexpr float fitting_step = 0.5f;
// Imagined timings that pull each estimate to zero, as evidence is sparse and comes from good regions.
constexpr float shrinkage = 2;
// A guess never outranks the best that was measured.
constexpr float guess_ceiling = 0.9f;

// Tunables act by ratio. Unlike the logarithm, this takes zero and negative values too.
float log_scale(int value) { return std::asinh(static_cast<float>(value)); }

bool is_zero_or_power_of_two(int value) { return std::popcount(static_cast<unsigned>(value)) <= 1; }

float sum_of(const std::vector<float>& terms) { return std::accumulate(terms.begin(), terms.end(), 0.0f); }

}  // namespace

double speed_of(std::optional<double> time) {
  return time && std::isnormal(*time) && *time > 0 ? 1 / *time : 0;
}

Prior::Prior(std::span<const Point> candidates, std::span<const Evidence> evidence)
    : mean_(candidates.size()) {
  if (candidates.empty()) return;
  tunables_.resize(candidates.front().size());
  if (std::ranges::any_of(candidates, [&](const Point& point) { return point.size() != tunables_.size(); }))
    throw std::invalid_argument("the candidates differ in their number of tunables");
  for (std::size_t t = 0; t < tunables_.size(); ++t) {
    Tunable& tunable = tunables_[t];
    std::set<int> values;
    for (const Point& point : candidates) values.insert(point[t]);
    tunable.values.assign(values.begin(), values.end());
    for (const Point& point : candidates) tunable.level_of.push_back(tunable.nearest_level(point[t]));
  }

  float weight = 1;
  float total_weight = 0;
  for (const Evidence& timings : evidence) {
    std::vector<float> opinion = estimate_speeds(candidates, timings);
    if (opinion.empty()) continue;
    const float average = sum_of(opinion) / static_cast<float>(opinion.size());
    for (std::size_t i = 0; i < opinion.size(); ++i) {
      opinion[i] -= average;
      mean_[i] += weight * opinion[i];
    }
    opinions_.push_back(std::move(opinion));
    total_weight += weight;
    weight *= relatedness_decay;
  }
  for (float& mean : mean_) mean *= opinion_weight / std::max(total_weight, 1.0f);
}

std::vector<float> Prior::variance() const {
  std::vector<float> variance(mean_.size(), 1 + offset_variance);
  for (const auto& opinion : opinions_)
    for (std::size_t i = 0; i < variance.size(); ++i)
      variance[i] += opinion_weight_variance * opinion[i] * opinion[i];
  return variance;
}

std::vector<float> Prior::covariance_with(std::size_t candidate) const {
  std::vector<float> covariance(mean_.size(), 1);
  for (const Tunable& tunable : tunables_) {
    const std::vector<float> similarity = tunable.similarity_to(tunable.level_of[candidate]);
    for (std::size_t i = 0; i < covariance.size(); ++i) covariance[i] *= similarity[tunable.level_of[i]];
  }
  for (float& entry : covariance) entry += offset_variance;
  // These terms let measurements change each opinion's weight, and so overrule evidence that misleads.
  for (const auto& opinion : opinions_) {
    const float scale = opinion_weight_variance * opinion[candidate];
    for (std::size_t i = 0; i < covariance.size(); ++i) covariance[i] += scale * opinion[i];
  }
  return covariance;
}

// Each candidate's speed as a fraction of the evidence's best, or nothing if no variant in it ran.
std::vector<float> Prior::estimate_speeds(std::span<const Point> candidates, const Evidence& evidence) const {
  std::vector<const Timing*> timings;
  double best = 0;
  for (const Timing& timing : evidence) {
    if (timing.point.size() != tunables_.size()) continue;
    timings.push_back(&timing);
    best = std::max(best, speed_of(timing.time));
  }
  if (best == 0) return {};

  std::ranges::sort(timings, [](const Timing* a, const Timing* b) {
    return std::tie(a->point, a) < std::tie(b->point, b);
  });
  std::vector<float> measured(timings.size());
  for (std::size_t i = 0; i < timings.size(); ++i)
    measured[i] = static_cast<float>(speed_of(timings[i]->time) / best);
  std::vector<float> speeds = guess_speeds(timings, measured);
  for (std::size_t i = 0; i < speeds.size(); ++i) {
    const auto found = std::ranges::lower_bound(timings, candidates[i], {}, &Timing::point);
    if (found != timings.end() && (*found)->point == candidates[i])
      speeds[i] = measured[static_cast<std::size_t>(found - timings.begin())];
  }
  return speeds;
}

// Fits the timings' speeds with a sum of one effect for each tunable's value, which is cheap and needs few.
std::vector<float> Prior::guess_speeds(std::span<const Timing* const> timings,
                                       std::vector<float> residuals) const {
  std::vector<std::vector<std::size_t>> timing_levels(tunables_.size());
  for (const Timing* timing : timings)
    for (std::size_t t = 0; t < tunables_.size(); ++t)
      timing_levels[t].push_back(tunables_[t].nearest_level(timing->point[t]));
  const float baseline = sum_of(residuals) / (static_cast<float>(residuals.size()) + shrinkage);
  for (float& residual : residuals) residual -= baseline;

  std::vector<float> speeds(mean_.size(), baseline);
  for (std::size_t step = 0; step < fitting_sweeps * tunables_.size(); ++step) {
    const Tunable& tunable = tunables_[step % tunables_.size()];
    const std::vector<std::size_t>& levels = timing_levels[step % tunables_.size()];
    std::vector<float> counts(tunable.values.size(), shrinkage);
    for (const std::size_t level : levels) ++counts[level];
    std::vector<float> effects(counts.size());
    for (std::size_t i = 0; i < levels.size(); ++i)
      effects[levels[i]] += fitting_step * residuals[i] / counts[levels[i]];
    for (std::size_t i = 0; i < levels.size(); ++i) residuals[i] -= effects[levels[i]];
    for (std::size_t i = 0; i < speeds.size(); ++i) speeds[i] += effects[tunable.level_of[i]];
  }
  for (float& speed : speeds) speed = std::clamp(speed, 0.0f, guess_ceiling);
  return speeds;
}

std::size_t Prior::Tunable::nearest_level(int value) const {
  auto nearest = std::lower_bound(values.begin(), values.end() - 1, value);
  if (*nearest > value && nearest != values.begin() &&
      log_scale(value) - log_scale(nearest[-1]) < log_scale(*nearest) - log_scale(value))
    --nearest;
  return static_cast<std::size_t>(nearest - values.begin());
}

std::vector<float> Prior::Tunable::similarity_to(std::size_t level) const {
  const float range = std::max(log_scale(values.back()) - log_scale(values.front()), 1e-3f);
  std::vector<float> similarity;
  for (const int value : values) {
    float closeness = std::exp(-std::abs(log_scale(value) - log_scale(values[level])) / range);
    if (is_zero_or_power_of_two(value) != is_zero_or_power_of_two(values[level]))
      closeness *= power_of_two_mismatch;
    similarity.push_back(std::lerp(least_similarity, 1.0f, closeness));
  }
  return similarity;
}

}  // namespace kiln::tuner
