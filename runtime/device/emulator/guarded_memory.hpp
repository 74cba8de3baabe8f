#pragma once

#include <cstddef>

namespace kiln::emulator {

/// Memory that ends at an inaccessible page, so that an overrun faults. It starts out as NaNs.
class GuardedMemory {
 public:
  explicit GuardedMemory(std::size_t bytes);
  GuardedMemory(const GuardedMemory&) = delete;
  GuardedMemory& operator=(const GuardedMemory&) = delete;
  ~GuardedMemory();

  /// Aligned to 16 bytes, the widest access.
  std::byte* data() const { return data_; }
  std::size_t size() const { return size_; }

  void poison();
  /// Whether the bytes just before it, and those that alignment leaves after it, are unwritten.
  bool margins_intact() const;

 private:
  std::size_t size_;
  std::size_t mapped_bytes_;
  std::byte* mapping_;
  std::byte* data_;
};

}  // namespace kiln::emulator
