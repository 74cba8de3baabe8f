#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace kiln {

enum class LogLevel { off, warning, info };

struct EmulatorSettings {
  int wave_size = 32;
  std::uint64_t seed = 0;
};

/// The KILN_* environment variables.
struct Settings {
  /// Empty for the first back end that has a GPU.
  std::string backend;
  /// Empty if the cache is off, or there is no home to keep it in.
  std::filesystem::path cache;
  std::vector<std::filesystem::path> site_caches;
  bool tune_on_first_use = false;
  std::filesystem::path worker_hiprtc;
  LogLevel log_level = LogLevel::warning;
  EmulatorSettings emulator;

  /// A bad value is an error that lists the good ones.
  static Settings from_environment();
  /// As NAME=VALUE, for a child that must agree on the device and the caches though the program has changed
  /// its folder or its environment since.
  std::vector<std::string> as_variables() const;

  void log(LogLevel level, const std::string& message) const;
  /// Says each thing once in the life of the process.
  void warn_once(const std::string& message) const;
};

/// An empty value counts as unset.
std::optional<std::string> environment_variable(const char* name);

}  // namespace kiln
