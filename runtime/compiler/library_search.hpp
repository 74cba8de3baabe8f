#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

/// Finds a shared library without loading it: in `preferred` folders, then where the loader would look.
/// The first folder that has any of the names wins.
std::optional<std::filesystem::path> find_library(const std::vector<std::string>& names,
                                                  std::vector<std::filesystem::path> preferred);

/// The loaded library whose file name starts with `prefix`.
std::optional<std::filesystem::path> loaded_library(const std::string& prefix);

}  // namespace kiln
