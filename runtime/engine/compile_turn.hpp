#pragma once

#include <filesystem>
#include <string>

#include "runtime/support/descriptor.hpp"

namespace kiln {

/// Lets one of the processes that need a kernel compile it, while the others wait for it to reach the cache.
/// It only saves work, so it never fails: a holder that dies lets go, and one that is stopped is outwaited.
class CompileTurn {
 public:
  CompileTurn() = default;
  /// Takes the turn, or else waits until its holder is done and leaves it free. If the holder could not store
  /// its code, the waiters then compile side by side rather than one after another.
  CompileTurn(const std::filesystem::path& cache, const std::string& key);
  CompileTurn(const CompileTurn&) = delete;
  CompileTurn& operator=(const CompileTurn&) = delete;
  ~CompileTurn();

 private:
  Descriptor locks_;
  off_t byte_ = 0;
};

}  // namespace kiln
