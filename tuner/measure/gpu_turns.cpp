#include "tuner/measure/gpu_turns.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <thread>

namespace kiln::tuner {

GpuTurns::GpuTurns(const DeviceInfo& device)
    : GpuTurns(device.pci_address.empty() ? "" : "/sys/bus/pci/devices/" + device.pci_address, Seconds(20)) {}

GpuTurns::GpuTurns(const std::filesystem::path& file, Seconds patience)
    : file_(open(file.c_str(), O_RDONLY | O_CLOEXEC)), patience_(patience) {}

void GpuTurns::lock() {
  const Clock::time_point deadline = after(patience_);
  while (file_ && flock(file_.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    is_holder_stuck_ = is_holder_stuck_ || Clock::now() > deadline;
    if (is_holder_stuck_) return;
    std::this_thread::sleep_for(std::chrono::microseconds(100));
  }
  is_holder_stuck_ = false;
}

void GpuTurns::unlock() {
  if (file_) flock(file_.get(), LOCK_UN);
}

}  // namespace kiln::tuner
