#pragma once

#include <filesystem>

#include "runtime/device/device.hpp"
#include "runtime/support/descriptor.hpp"
#include "runtime/support/process.hpp"

namespace kiln::tuner {

/// Tuners that share a GPU take turns at it, so that one variant runs at a time. Use it with
/// std::scoped_lock.
class GpuTurns {
 public:
  /// Locks the GPU's folder in sysfs, which every user can open and which leaves no file behind.
  explicit GpuTurns(const DeviceInfo& device);
  /// A holder that outlasts `patience` has probably been stopped, and is not waited for until it lets go.
  GpuTurns(const std::filesystem::path& file, Seconds patience);

  void lock();
  void unlock();

 private:
  Descriptor file_;
  Seconds patience_;
  bool is_holder_stuck_ = false;
};

}  // namespace kiln::tuner
