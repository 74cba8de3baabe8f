#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string_view>

namespace kiln {

/// What an AMD code object says of its target and its kernels.
nlohmann::json amd_metadata(std::string_view elf);

}  // namespace kiln
