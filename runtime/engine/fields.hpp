#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "runtime/support/text.hpp"

namespace kiln {

using Fields = std::map<std::string, std::string, std::less<>>;

/// Reads "name=value name=value".
inline std::optional<Fields> parse_fields(std::string_view text) {
  Fields fields;
  for (const std::string_view field : split(text, ' ')) {
    const std::vector<std::string_view> parts = split(field, '=');
    if (parts.size() != 2 || !fields.emplace(parts[0], parts[1]).second) return std::nullopt;
  }
  return fields;
}

}  // namespace kiln
