#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>

#include "tuner/cli/cache/inspection.hpp"

namespace kiln::cli {

/// Prints a section for each cache file. As JSON, the user's cache is the object itself, and the others are
/// its lists "hosts" and "site". A user's cache that does not exist is described as an empty one. `describe`
/// fills in the object or prints, as the options ask.
void print_each_file(const Options& options, Inspection& inspection,
                     const std::function<void(const cache::Store&, nlohmann::ordered_json&)>& describe);

nlohmann::ordered_json to_json(const std::vector<cache::CodeSummary>& code);
void print_code(const std::vector<cache::CodeSummary>& code);

}  // namespace kiln::cli
