#pragma once

#include <type_traits>

namespace kiln {

/// Both are positive.
template <class Integer>
constexpr Integer divide_up(Integer size, std::type_identity_t<Integer> part) {
  return (size - 1) / part + 1;
}

template <class Integer>
constexpr Integer round_up(Integer size, std::type_identity_t<Integer> multiple) {
  return divide_up(size, multiple) * multiple;
}

}  // namespace kiln
