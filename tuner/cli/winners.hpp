// How `tune` and `cache list` show winners.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>

#include "cache/records.hpp"

namespace kiln::cli {

nlohmann::ordered_json to_json(const cache::Subject& subject);
nlohmann::ordered_json to_json(const cache::Winner& winner);
void print_winners(std::span<const cache::Winner> winners);

}  // namespace kiln::cli
