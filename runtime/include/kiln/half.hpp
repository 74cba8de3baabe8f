// The 16-bit element types. They have the layouts of __half and of the vendors' bfloat16, so pointers can be
// cast.
#pragma once

#include <cstdint>

namespace kiln {

/// IEEE binary16.
struct Half {
  Half() = default;
  /// Rounds to the nearest.
  explicit Half(float value);
  explicit operator float() const;

  std::uint16_t bits;
};

/// The upper half of a float.
struct BFloat16 {
  BFloat16() = default;
  /// Rounds to the nearest.
  explicit BFloat16(float value);
  explicit operator float() const;

  std::uint16_t bits;
};

}  // namespace kiln
