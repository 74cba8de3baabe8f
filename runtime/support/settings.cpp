#include "runtime/support/settings.hpp"

#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <set>

#include "runtime/support/error.hpp"
#include "runtime/support/immortal.hpp"
#include "runtime/support/text.hpp"

namespace kiln {
namespace {

namespace fs = std::filesystem;

std::optional<std::string> one_of(const char* name, std::initializer_list<std::string_view> choices) {
  std::optional<std::string> value = environment_variable(name);
  if (value && std::ranges::find(choices, *value) == choices.end())
    fail(kiln_status_invalid_value, "{} is '{}', but must be one of: {}", name, *value,
         fmt::join(choices, ", "));
  return value;
}

fs::path cache_file() {
  if (const auto named = environment_variable("KILN_CACHE")) {
    if (*named == "off") return {};
    // As file names these would leave a stray file in every folder that a program runs in.
    if (strcasecmp(named->c_str(), "off") == 0 || *named == ":memory:" || named->starts_with('~'))
      fail(kiln_status_invalid_value, "KILN_CACHE is '{}', but must be a file name or 'off'{}", *named,
           named->starts_with('~') ? "; only a shell expands ~" : "");
    std::error_code unreadable;
    if (named->ends_with('/') || fs::is_directory(*named, unreadable))
      fail(kiln_status_invalid_value, "KILN_CACHE is the folder '{}', but must be a file name or 'off'",
           *named);
    return fs::absolute(*named);
  }
  // The XDG specification has a relative path ignored.
  if (const auto folder = environment_variable("XDG_CACHE_HOME"); folder && folder->starts_with('/'))
    return fs::path(*folder) / "kiln/cache.db";
  if (const auto home = environment_variable("HOME")) return fs::absolute(*home) / ".cache/kiln/cache.db";
  return {};
}

std::vector<fs::path> site_cache_files() {
  const std::string list = environment_variable("KILN_SITE_CACHE").value_or("");
  std::vector<fs::path> files;
  for (const std::string_view file : split(list, ':'))
    if (!file.empty()) files.push_back(fs::absolute(file));
  return files;
}

std::optional<bool> sharing_named() {
  const std::string name = one_of("KILN_CACHE_SHARED", {"auto", "yes", "no"}).value_or("auto");
  return name == "auto" ? std::nullopt : std::optional(name == "yes");
}

std::int64_t code_limit_named() {
  const std::string text = environment_variable("KILN_CACHE_LIMIT").value_or("1G");
  const std::optional<std::int64_t> bytes = parse_size(text);
  if (!bytes)
    fail(kiln_status_invalid_value, "KILN_CACHE_LIMIT is '{}', but must be a size such as 500M or 2G", text);
  return *bytes;
}

fs::path worker_hiprtc_file() {
  const auto named = environment_variable("KILN_HIPRTC");
  std::error_code unreadable;
  if (named && !fs::is_regular_file(*named, unreadable))
    fail(kiln_status_invalid_value, "KILN_HIPRTC is '{}', but must name a hipRTC library file", *named);
  return named ? fs::absolute(*named) : fs::path();
}

LogLevel log_level_named() {
  const std::string name = one_of("KILN_LOG", {"off", "warning", "info"}).value_or("warning");
  if (name == "off") return LogLevel::off;
  return name == "info" ? LogLevel::info : LogLevel::warning;
}

EmulatorSettings emulator_settings() {
  const std::string seed_text = environment_variable("KILN_EMULATOR_SEED").value_or("0");
  const auto seed = parse_number<std::uint64_t>(seed_text);
  if (!seed)
    fail(kiln_status_invalid_value, "KILN_EMULATOR_SEED is '{}', but must be a whole number", seed_text);
  return {.wave_size = one_of("KILN_EMULATOR_WAVE", {"32", "64"}) == "64" ? 64 : 32, .seed = *seed};
}

}  // namespace

std::optional<std::int64_t> parse_size(std::string_view text) {
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::string unit(text.substr(digits));
  double bytes = parse_number<double>(text.substr(0, digits)).value_or(-1);
  for (const std::string prefix : {"", "K", "M", "G", "T"}) {
    for (const char* suffix : {"", "B", "iB"})
      if (strcasecmp(unit.c_str(), (prefix + suffix).c_str()) == 0 && bytes >= 0 && bytes < 0x1p62)
        return static_cast<std::int64_t>(bytes);
    bytes *= 1024;
  }
  return std::nullopt;
}

std::optional<std::string> environment_variable(const char* name) {
  const char* value = secure_getenv(name);
  if (!value || *value == '\0') return std::nullopt;
  return value;
}

Settings Settings::from_environment() {
  return {.backend = one_of("KILN_BACKEND", {"hip", "cuda", "emulator"}).value_or(""),
          .cache = cache_file(),
          .cache_is_off = environment_variable("KILN_CACHE") == "off",
          .site_caches = site_cache_files(),
          .caches_are_shared = sharing_named(),
          .code_limit_bytes = code_limit_named(),
          .may_compile = one_of("KILN_JIT", {"on", "off"}) != "off",
          .tune_on_first_use = one_of("KILN_TUNE", {"off", "first-use"}) == "first-use",
          .worker_hiprtc = worker_hiprtc_file(),
          .log_level = log_level_named(),
          .emulator = emulator_settings()};
}

std::vector<std::string> Settings::as_variables() const {
  const std::vector<std::string> sites(site_caches.begin(), site_caches.end());
  const char* sharing = caches_are_shared == true ? "yes" : "no";
  return {"KILN_BACKEND=" + backend,
          "KILN_CACHE=" + (cache.empty() ? "off" : cache.string()),
          fmt::format("KILN_SITE_CACHE={}", fmt::join(sites, ":")),
          fmt::format("KILN_CACHE_SHARED={}", caches_are_shared ? sharing : "auto"),
          fmt::format("KILN_CACHE_LIMIT={}", code_limit_bytes),
          "KILN_HIPRTC=" + worker_hiprtc.string(),
          fmt::format("KILN_EMULATOR_WAVE={}", emulator.wave_size),
          fmt::format("KILN_EMULATOR_SEED={}", emulator.seed)};
}

void Settings::log(LogLevel level, const std::string& message) const {
  // NOLINTNEXTLINE(modernize-use-std-print): that throws where the stream is closed or full.
  if (level <= log_level) std::fprintf(stderr, "kiln: %s\n", message.c_str());
}

void Settings::warn_once(const std::string& message, const std::string& topic) const {
  static std::mutex mutex;
  static auto& said = immortal<std::set<std::string>>();
  const std::scoped_lock lock(mutex);
  if (said.insert(topic.empty() ? message : topic).second) log(LogLevel::warning, message);
}

}  // namespace kiln
