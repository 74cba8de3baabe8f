#pragma once

#include <filesystem>
#include <thread>

#include "runtime/engine/cache_files.hpp"
#include "runtime/support/descriptor.hpp"
#include "runtime/support/process.hpp"

namespace kiln::tuner {

/// Keeps commands on other hosts from writing a shared cache. Creating a file that must not exist is atomic
/// even where locks are not. The holder touches that file every second, so that a dead one can be told.
class WriteLease {
 public:
  /// Takes over from a holder that has shown no life for `silence`. Throws a StoreError if others keep it for
  /// six times as long.
  explicit WriteLease(const std::filesystem::path& cache, Seconds silence = Seconds(20));
  WriteLease(const WriteLease&) = delete;
  WriteLease& operator=(const WriteLease&) = delete;
  ~WriteLease();

  /// Throws a StoreError if this process was stopped for so long that another took over.
  void confirm() const;

 private:
  void acquire(Seconds silence);
  bool is_held() const;

  std::filesystem::path cache_;
  std::filesystem::path file_;
  Descriptor held_;
  std::jthread pulse_;
};

/// For a reader that must not meet a write half done. Null if the file's own locks do that, or if this user
/// cannot take the lease.
std::unique_ptr<WriteLease> hold_still(const CacheFile& file);

}  // namespace kiln::tuner
