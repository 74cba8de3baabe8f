#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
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
  bool cache_is_off = false;
  std::vector<std::filesystem::path> site_caches;
  /// Whether other hosts use the caches too. Unless it is set, each file's file system decides.
  std::optional<bool> caches_are_shared;
  std::int64_t code_limit_bytes = 0;
  bool may_compile = true;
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
  /// Says one thing about a topic in the life of the process. By default the message is its own topic.
  void warn_once(const std::string& message, const std::string& topic = "") const;
};

/// Reads a size such as "4096", "500M" or "2GiB". Each unit is 1024 times the last.
std::optional<std::int64_t> parse_size(std::string_view text);

/// An empty value counts as unset.
std::optional<std::string> environment_variable(const char* name);

}  // namespace kiln
