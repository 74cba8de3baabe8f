#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

namespace kiln::cache {

/// What winners, measurements and sightings are filed under.
struct Subject {
  std::string architecture;
  int compute_units = 0;
  std::string operation;
  std::string problem;

  auto operator<=>(const Subject&) const = default;
};

struct Winner {
  Subject subject;
  std::string device_name;
  std::string config;
  /// Names the operands that it was timed on.
  std::string input;
  /// Identifies the source and compiler that it was timed with.
  std::string build;
  double time_us = 0;
  double default_time_us = 0;
  /// The standard error of the ratio of those two times.
  double noise = 0;
  /// Microseconds since 1970.
  std::int64_t tuned_at = 0;
  /// Whether the tuner made up the input. Such a winner gives way to one from operands that a user named.
  bool on_look_alike = false;
  /// The flags that made the input, as a JSON object, so that it can be made again. It may be empty.
  std::string request{};

  bool operator==(const Winner&) const = default;
};

/// One variant's trial. Times compare only within one subject and input.
struct Measurement {
  Subject subject;
  std::string input;
  std::string config;
  std::string build;
  /// "ok", or the kind of failure.
  std::string outcome;
  std::string reason;
  std::optional<double> time_us;
};

/// A problem that a program has met, with the sizes and statistics of its first call.
struct Sighting {
  Subject subject;
  std::string sample;
  /// Tuning it on first use ran out of time, so no further program should wait for that.
  bool is_slow_to_tune = false;
};

struct Resources {
  int registers = 0;
  int shared_bytes = 0;
  int scratch_bytes = 0;
};

struct Code {
  std::string key;
  std::string compiler;
  std::string target;
  std::string entry;
  Resources resources;
  std::string bytes;
};

struct CodeUse {
  std::string key;
  std::string compiler;
  /// Seconds since 1970.
  std::int64_t used_at = 0;
};

/// Where an operation that is not built in was last declared.
struct KernelFile {
  std::string operation;
  std::string path;

  bool operator==(const KernelFile&) const = default;
};

struct CodeSummary {
  std::string target;
  std::string compiler;
  std::int64_t objects = 0;
  std::int64_t bytes = 0;
};

}  // namespace kiln::cache
