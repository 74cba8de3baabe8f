#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

/// Finds a shared library without loading it: in `preferred` folders, then where the loader would look.
/// The first folder that has any of the names wins.
std::optional<std::filesystem::path> find_library(const std::vector<std::string>& names,
                                                  std::vector<std::filesystem::path> preferred);

/// The loaded libraries whose file names start with `prefix`, the earliest first.
std::vector<std::filesystem::path> loaded_libraries(const std::string& prefix);

/// Whether a library whose file name starts so was there when kiln was loaded.
bool was_loaded_with_kiln(const std::string& prefix);

using OpenLibrary = std::unique_ptr<void, int (*)(void*)>;

/// Null if it is not.
OpenLibrary open_if_loaded(const std::filesystem::path& library);

/// Whether the loader takes both names for one loaded library.
bool is_loaded_as(const std::filesystem::path& library, const std::string& name);

}  // namespace kiln
