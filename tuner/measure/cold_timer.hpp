#pragma once

#include <functional>

#include "runtime/engine/executor.hpp"

namespace kiln::tuner {

/// Far more than the reported L2 cache, behind which an unreported one may lie. Nothing on the emulator.
std::size_t flush_bytes(const DeviceInfo& device);

/// One of the structs in probes.hip.
KernelSource probe_source(const std::string& name, const std::string& type);
/// Enough blocks of a probe to fill the device.
LaunchShape probe_shape(const DeviceInfo& device);

/// Times work on an executor's stream with events, after pushing the operands out of every cache.
class ColdTimer {
 public:
  explicit ColdTimer(Executor& executor);

  /// In microseconds. The flush still runs while the rest is enqueued, which hides the host's share.
  double time(const std::function<void()>& enqueue);

  /// The flush: a read of `memory()`, which holds zeros.
  void read_memory();
  void* memory() const { return memory_.get(); }
  std::size_t memory_bytes() const { return bytes_; }

 private:
  Executor& executor_;
  std::size_t bytes_;
  Resource memory_;
  Resource read_;
  Resource start_;
  Resource end_;
};

}  // namespace kiln::tuner
