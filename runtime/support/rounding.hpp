#pragma once

#include <type_traits>

namespace kiln {

/// `size` is not negative, and `part` is positive.
template <class Integer>
constexpr Integer divide_up(Integer size, std::type_identity_t<Integer> part) {
  return size / part + (size % part == 0 ? 0 : 1);
}

template <class Integer>
constexpr Integer round_up(Integer size, std::type_identity_t<Integer> multiple) {
  return divide_up(size, multiple) * multiple;
}

}  // namespace kiln
