#pragma once

#include <fmt/format.h>

#include <stdexcept>

namespace kiln::tuner {

/// A mistake on the command line.
class UsageError : public std::runtime_error {
 public:
  template <class... Arguments>
  explicit UsageError(fmt::format_string<Arguments...> format, Arguments&&... arguments)
      : std::runtime_error(fmt::format(format, std::forward<Arguments>(arguments)...)) {}
};

}  // namespace kiln::tuner
