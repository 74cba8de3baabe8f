#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "cache/records.hpp"
#include "runtime/compiler/source.hpp"
#include "runtime/device/architecture.hpp"

namespace kiln {

/// Hashes the source with its includes, the options and the target.
std::string code_key(const KernelSource& source, const Architecture& architecture);

/// hipRTC, NVRTC or the host's compiler, for one target. It is loaded only to compile.
class Compiler {
 public:
  Compiler(Architecture architecture, const std::filesystem::path& file);

  static std::optional<Compiler> find(const Architecture& architecture);
  /// Says that there is none, and what to install.
  static std::string absence(const Architecture& architecture);
  /// Having none is an error.
  static Compiler require(const Architecture& architecture);

  const Architecture& architecture() const { return architecture_; }
  const std::filesystem::path& file() const { return file_; }
  /// The resolved file's name and size. hipRTC's version number is the same for different releases.
  const std::string& identity() const { return identity_; }

  /// Identifies these sources as this compiler builds them.
  std::string build_of(const std::vector<KernelSource>& sources) const;
  cache::Code compile(const KernelSource& source) const;
  /// In a new process of the `kiln` command.
  std::vector<cache::Code> compile_in_child(const std::vector<KernelSource>& sources) const;

 private:
  Architecture architecture_;
  std::filesystem::path file_;
  std::string identity_;
};

}  // namespace kiln
