#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "runtime/compiler/compiler.hpp"

namespace kiln {

struct Binary {
  std::string bytes;
  cache::Resources resources;
};

/// What differs between the compilers.
struct Toolchain {
  /// Completes "install ...".
  const char* description;
  std::optional<std::filesystem::path> (*locate)();
  std::vector<std::string> (*options)(const Architecture& architecture);
  Binary (*compile)(const Compiler& compiler, const KernelSource& source,
                    const std::vector<std::string>& options);
};

extern const Toolchain hiprtc_toolchain;
extern const Toolchain nvrtc_toolchain;
extern const Toolchain host_toolchain;

}  // namespace kiln
