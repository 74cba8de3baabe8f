#include "tuner/search/search.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <utility>

namespace kiln::tuner {
namespace {

// The model's size bounds time and memory. The fastest members stay and the others take turns.
constexpr std::size_t model_capacity = 192;
constexpr std::size_t protected_members = 64;

constexpr float noise_variance = 0.04f;
// In standard deviations. It is high because kernels have narrow peaks that a smooth model underrates.
constexpr float optimism = 4.5f;
// These break ties, and make seeds differ.
constexpr float model_jitter = 0.3f;
constexpr float favourite_jitter = 0.1f;

// So optimistic a model would leave the evidence's favourites for late, so they get turns in the opening.
constexpr std::ptrdiff_t opening_length = 24;
constexpr std::ptrdiff_t favourite_period = 3;

}  // namespace

Search::Search(std::span<const Point> candidates, std::span<const Evidence> evidence, std::uint64_t seed)
    : prior_(candidates, evidence),
      model_(prior_.variance(), noise_variance),
      states_(candidates.size(), State::untried),
      speeds_(candidates.size()),
      jitter_(candidates.size()) {
  // The standard fixes the engine's output, but not that of its distributions.
  std::mt19937_64 random(seed);
  for (float& jitter : jitter_) jitter = std::ldexp(static_cast<float>(random() >> 40), -24);
}

std::optional<std::size_t> Search::propose() {
  const std::ptrdiff_t tried = std::ssize(states_) - std::ranges::count(states_, State::untried);
  const bool favourites_turn = tried < opening_length && tried % favourite_period == 0;
  const std::vector<float> merit = favourites_turn ? prior_.mean() : upper_bounds();
  const float jitter_range = favourites_turn ? favourite_jitter : model_jitter;
  std::optional<std::size_t> choice;
  float highest = 0;
  for (std::size_t i = 0; i < states_.size(); ++i) {
    const float jittered = merit[i] + jitter_range * jitter_[i];
    if (states_[i] == State::untried && (!choice || jittered > highest)) {
      highest = jittered;
      choice = i;
    }
  }
  if (choice) {
    states_[*choice] = State::outstanding;
    // Joining now lowers the variance around it, which steers the next proposals elsewhere.
    add_to_model(*choice);
  }
  return choice;
}

void Search::report(std::size_t candidate, std::optional<double> time) {
  if (states_.at(candidate) == State::reported) return;
  states_[candidate] = State::reported;
  speeds_[candidate] = speed_of(time);
  const auto& members = model_.members();
  if (!std::ranges::contains(members, candidate)) {
    // A resumed run reports thousands at once, and the slow ones would only push each other out.
    const auto is_faster = [&](std::size_t member) { return speeds_[member] >= speeds_[candidate]; };
    const auto faster = static_cast<std::size_t>(std::ranges::count_if(members, is_faster));
    if (members.size() == model_capacity && faster >= protected_members) return;
    add_to_model(candidate);
  }
  const auto position = static_cast<std::size_t>(std::ranges::find(members, candidate) - members.begin());
  model_.move(position, reported_members_++);
}

// The reported members' squared speeds, standardised. Squaring spends the model on the differences among fast
// variants, and makes a failure no more surprising than a slow variant.
std::vector<float> Search::scores() const {
  const auto reported = std::span(model_.members()).first(reported_members_);
  const auto count = static_cast<float>(reported.size());
  double best = 0;
  for (const std::size_t member : reported) best = std::max(best, speeds_[member]);

  std::vector<float> scores;
  float average = 0;
  float prior_average = 0;
  for (const std::size_t member : reported) {
    const float fraction = best > 0 ? static_cast<float>(speeds_[member] / best) : 0;
    scores.push_back(fraction * fraction);
    average += scores.back() / count;
    prior_average += prior_.mean()[member] / count;
  }
  float variance = 1e-4f;  // above zero even when all the scores are equal
  for (const float score : scores) variance += (score - average) * (score - average) / count;
  // The members are no fair sample, so they are centred where the prior expects them.
  for (float& score : scores) score = prior_average + (score - average) / std::sqrt(variance);
  return scores;
}

std::vector<float> Search::upper_bounds() const {
  std::vector<float> bounds = model_.mean(prior_.mean(), scores());
  for (std::size_t i = 0; i < bounds.size(); ++i)
    bounds[i] += optimism * std::sqrt(std::max(model_.variance()[i], 0.0f));
  return bounds;
}

void Search::add_to_model(std::size_t candidate) {
  if (model_.members().size() == model_capacity) forget_one_member();
  model_.add(candidate, prior_.covariance_with(candidate));
}

// Drops the oldest reported member that is not protected or, failing that, the oldest outstanding one.
void Search::forget_one_member() {
  if (reported_members_ <= protected_members) {
    model_.remove(reported_members_);
    return;
  }
  std::vector<std::size_t> positions(reported_members_--);
  std::ranges::iota(positions, 0);
  std::ranges::sort(positions, {}, [&](std::size_t position) {
    return std::pair(-speeds_[model_.members()[position]], position);
  });
  model_.remove(std::ranges::min(std::span(positions).subspan(protected_members)));
}

}  // namespace kiln::tuner
