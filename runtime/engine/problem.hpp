#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <vector>

namespace kiln {

class Operation;

/// What decides the best kernel: a value for each of the operation's traits. A config is right for every
/// call that maps to its problem. The size is fixed, so that a warm call allocates nothing.
struct Problem {
  static constexpr std::size_t most_traits = 16;

  const Operation* operation = nullptr;
  std::array<std::int64_t, most_traits> traits{};

  std::int64_t operator[](std::size_t trait) const { return traits[trait]; }
  bool operator==(const Problem&) const = default;
};

struct ProblemHash {
  std::size_t operator()(const Problem& problem) const noexcept {
    auto hash = reinterpret_cast<std::uintptr_t>(problem.operation);
    for (const std::int64_t trait : problem.traits) hash = hash * 31 + static_cast<std::uint64_t>(trait);
    return hash;
  }
};

/// A value for each of the operation's tunables.
using Config = std::vector<int>;

/// A config as a struct of one int for each tunable, in their order.
template <class Knobs>
Knobs knobs_of(const Config& config) {
  std::array<int, sizeof(Knobs) / sizeof(int)> values{};
  std::copy_n(config.begin(), values.size(), values.begin());
  return std::bit_cast<Knobs>(values);
}

template <class Knobs>
Config config_of(const Knobs& knobs) {
  const auto values = std::bit_cast<std::array<int, sizeof(Knobs) / sizeof(int)>>(knobs);
  return {values.begin(), values.end()};
}

/// Sizes grouped by powers of 2^`bits`. A bucket is named by its largest size, but the last has no end.
struct Buckets {
  std::int64_t first;
  std::int64_t last;
  int bits;

  constexpr std::int64_t of(std::int64_t size) const {
    const auto multiples = static_cast<std::uint64_t>((std::clamp(size, first, last) - 1) / first);
    return first << (std::bit_width(multiples) + bits - 1) / bits * bits;
  }

  constexpr std::int64_t smallest_in(std::int64_t bucket) const {
    return bucket == first ? 1 : (bucket >> bits) + 1;
  }
};

}  // namespace kiln
