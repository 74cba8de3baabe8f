#pragma once

#include <fmt/format.h>

#include <kiln/error.hpp>
#include <utility>

namespace kiln {

template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(kiln_status status, fmt::format_string<Arguments...> format,
                                                 Arguments&&... arguments) {
  throw Error(status, fmt::format(format, std::forward<Arguments>(arguments)...));
}

/// For a type whose enumerators count from 0 to `last`.
template <class Enum>
void check_enumerator(Enum value, Enum last, const char* type) {
  if (value < 0 || value > last)
    fail(kiln_status_invalid_value, "{} is not a {}", std::to_underlying(value), type);
}

inline void require_pointer(const void* pointer, const char* name) {
  if (!pointer) fail(kiln_status_invalid_pointer, "{} is null", name);
}

}  // namespace kiln
