#pragma once

#include <filesystem>

#include "tuner/workloads/workload.hpp"

namespace kiln::tuner {

inline bool names_kernel_file(std::string_view word) {
  return word.ends_with(".json") || word.ends_with(".JSON");
}

/// For the kernel that a JSON file declares. A size's flag is "size NAME".
const WorkloadFamily& user_family(const std::filesystem::path& json_file);

}  // namespace kiln::tuner
