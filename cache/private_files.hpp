#pragma once

#include <filesystem>

namespace kiln::cache {

/// Creates the file and its folders for this user alone, unless it exists. The cache holds executable code,
/// and SQLite would give a new file wider permissions.
void create_private_file(const std::filesystem::path& file);

}  // namespace kiln::cache
