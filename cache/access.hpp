#pragma once

#include <chrono>

namespace kiln::cache {

enum class Access {
  /// Takes no lock and never writes, for a file whose locks cannot be relied on. While someone writes, a
  /// read may fail or give a mixture of old and new.
  glance,
  /// Rolls back what a killed writer left, if it may.
  read,
  /// Creates the file and its folder, private to the user, and brings the format up to date.
  write
};

/// How long all waits for locks may last together.
using Patience = std::chrono::milliseconds;

}  // namespace kiln::cache
