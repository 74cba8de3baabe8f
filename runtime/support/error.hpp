#pragma once

#include <fmt/format.h>

#include <kiln/error.hpp>

namespace kiln {

template <class... Arguments>
[[noreturn, gnu::cold, gnu::noinline]] void fail(kiln_status status, fmt::format_string<Arguments...> format,
                                                 Arguments&&... arguments) {
  throw Error(status, fmt::format(format, std::forward<Arguments>(arguments)...));
}

inline void require_pointer(const void* pointer, const char* name) {
  if (!pointer) fail(kiln_status_invalid_pointer, "{} is null", name);
}

}  // namespace kiln
