#pragma once

#include "runtime/engine/operation.hpp"
#include "tuner/random.hpp"

namespace kiln::tuner {

/// Any that the cache could name, each trait drawn on its own. No call need map to it.
inline Problem random_problem(const Operation& operation, Random& random) {
  Problem problem{&operation};
  for (std::size_t i = 0; i < operation.traits().size(); ++i) {
    const Trait& trait = operation.traits()[i];
    const auto largest = static_cast<std::uint64_t>(std::max(trait.buckets.last, trait.exact_to));
    const std::int64_t magnitude = std::int64_t{1} << random.below(std::bit_width(largest));
    if (!trait.labels.empty()) {
      problem.traits[i] = random.below(std::ssize(trait.labels));
    } else {
      problem.traits[i] = trait.exact_to > 0 ? 1 + random.below(magnitude) : trait.buckets.of(magnitude);
    }
  }
  return problem;
}

}  // namespace kiln::tuner
