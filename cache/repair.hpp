#pragma once

#include "cache/store.hpp"

namespace kiln::cache {

/// If the file is kiln's and is damaged, copies it aside and rebuilds it from what can be read, all or
/// nothing. Returns what was done, in words for the user. Any other file is left as it is.
std::optional<std::string> repair(const std::filesystem::path& file,
                                  Patience patience = Store::usual_patience);

}  // namespace kiln::cache
