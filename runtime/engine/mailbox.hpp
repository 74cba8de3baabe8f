#pragma once

#include "runtime/device/device.hpp"

namespace kiln {

/// Brings a few bytes from a kernel to the host sooner than a wait for the stream would. The kernel's side is
/// `post` in common/mail.hip.
class Mailbox {
 public:
  explicit Mailbox(Device& device) : device_(device) {}

  /// What to give the kernel.
  unsigned long long* emptied();
  /// Waits for what the stream's last kernel posts, or throws if the stream has failed.
  void collect(void* destination, std::size_t bytes, Stream stream);

 private:
  Device& device_;
  Resource memory_;
};

}  // namespace kiln
