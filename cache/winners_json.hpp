// Winners as a JSON file that people can read, compare and keep under version control.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "cache/records.hpp"

namespace kiln::cache {

constexpr std::size_t most_json_bytes = std::size_t{256} << 20;

/// A line for each winner, in the order given.
std::string winners_as_json(std::span<const Winner> winners);

/// Throws std::invalid_argument at the first fault, naming the entry.
std::vector<Winner> winners_from_json(std::string_view text);

}  // namespace kiln::cache
