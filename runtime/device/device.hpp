#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "runtime/device/architecture.hpp"

namespace kiln {

struct DeviceInfo {
  std::string backend;
  int ordinal = 0;
  /// Only a label: a model is an architecture and a number of compute units.
  std::string name;
  Architecture architecture;
  int compute_units = 0;
  std::size_t memory_bytes = 0;
  /// Of the last level.
  std::size_t cache_bytes = 0;
  /// Such as "0000:3b:00.0". Empty on the emulator.
  std::string pci_address;
  /// Whether a graph can capture a launch.
  bool can_capture = true;
};

struct Extent {
  /// HIP limits a grid's dimension to 2^32 threads, and CUDA its second to 65,535 blocks.
  static constexpr std::int64_t most_blocks_in_x = 1 << 21;
  static constexpr std::int64_t most_blocks_in_y = 65535;

  unsigned x = 1, y = 1, z = 1;
};

inline bool fits_one_launch(std::int64_t width, std::int64_t height) {
  return width <= Extent::most_blocks_in_x && height <= Extent::most_blocks_in_y;
}

/// Covers a grid of any size. During `launch(blocks)`, `x` and `y` are the part's first block; afterwards, 0.
template <class Launch>
void for_each_launch(std::int64_t width, std::int64_t height, long long& x, long long& y, Launch launch) {
  for (y = 0; y < height; y += Extent::most_blocks_in_y)
    for (x = 0; x < width; x += Extent::most_blocks_in_x)
      launch(Extent{static_cast<unsigned>(std::min<std::int64_t>(width - x, Extent::most_blocks_in_x)),
                    static_cast<unsigned>(std::min<std::int64_t>(height - y, Extent::most_blocks_in_y))});
  x = y = 0;
}

struct LaunchShape {
  Extent blocks;
  Extent threads;
  unsigned shared_bytes = 0;
};

/// The vendor's own handle. Null is the default stream.
using Stream = void*;

/// Something that a device made, and releases when the last owner lets go.
using Resource = std::shared_ptr<void>;

/// One GPU, or on CUDA one context. Any thread may call it, whichever device is current there.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceInfo& info() const = 0;

  /// Allowed while a stream is being captured, like `load`.
  virtual void* allocate(std::size_t bytes) = 0;
  /// Waits for work that may still use it.
  virtual void release(void* memory) = 0;
  /// Host memory that kernels write through the same pointer, and that the host sees while they run.
  virtual Resource allocate_mapped(std::size_t bytes) = 0;
  /// In any direction, ordered on the stream.
  virtual void copy(void* destination, const void* source, std::size_t bytes, Stream stream) = 0;
  virtual void fill(void* destination, unsigned char value, std::size_t bytes, Stream stream) = 0;

  virtual Resource create_stream() = 0;
  /// Changes when the same value comes to name another queue while the last may still be working: a new
  /// stream at a destroyed one's address, or the per-thread stream in another thread. Not under capture.
  virtual std::uint64_t queue_of(Stream stream) = 0;
  virtual void synchronize(Stream stream) = 0;

  virtual Resource create_event() = 0;
  virtual void record(const Resource& event, Stream stream) = 0;
  /// Both must have happened.
  virtual double microseconds_between(const Resource& start, const Resource& end) = 0;

  virtual bool is_capturing(Stream stream) = 0;
  /// Records what `enqueue` puts on the stream as a graph, without running it.
  virtual Resource capture(Stream stream, const std::function<void()>& enqueue) = 0;
  virtual void replay(const Resource& graph, Stream stream) = 0;

  virtual Resource load(std::string_view code, const std::string& entry) = 0;
  /// `arguments` holds the kernel's parameters as it lays them out.
  virtual void launch(const Resource& kernel, const LaunchShape& shape, std::span<const std::byte> arguments,
                      Stream stream) = 0;

  Resource allocate_owned(std::size_t bytes);
  /// Refused under capture, with the capture intact.
  void copy_and_wait(void* destination, const void* source, std::size_t bytes, Stream stream);
  void refuse_capture(Stream stream, const char* action);
};

template <class Arguments>
std::span<const std::byte> bytes_of(const Arguments& arguments) {
  return std::as_bytes(std::span(&arguments, 1));
}

}  // namespace kiln
