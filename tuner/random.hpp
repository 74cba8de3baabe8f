#pragma once

#include <cstdint>

namespace kiln::tuner {

/// SplitMix64. The standard distributions differ between libraries, and are slow for gigabytes of operands.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  /// In [0, 1).
  double unit() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return static_cast<double>(static_cast<std::int64_t>((bits ^ (bits >> 31)) >> 11)) * 0x1p-53;
  }

  double signed_unit() { return 2 * unit() - 1; }
  std::int64_t below(std::int64_t limit) {
    return static_cast<std::int64_t>(unit() * static_cast<double>(limit));
  }

 private:
  std::uint64_t state_;
};

}  // namespace kiln::tuner
