#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "runtime/engine/executor.hpp"
#include "tuner/failure.hpp"

namespace kiln::tuner {

/// A workload's operands on the device, each between two guard zones.
class Arrays {
 public:
  /// Fills guards and unwritten outputs. As a float it is huge but finite, so a vendor's `0 * old` is still
  /// 0.
  static constexpr unsigned char poison = 0x7f;

  explicit Arrays(Executor& executor) : executor_(executor) {}

  /// Refuses operands that the host or the device could not hold, before they are generated.
  static void check_room(double bytes, const DeviceInfo& device);

  /// `offset` moves it that many bytes off an aligned address.
  const void* add_input(const std::string& name, std::span<const std::byte> values, std::size_t offset = 0);
  /// Without initial values, it is poisoned before each call.
  void* add_output(const std::string& name, std::size_t bytes, std::span<const std::byte> initial = {});

  void reset_outputs();
  /// Waits for the stream and brings the outputs to the host. Reports a write next to one.
  std::optional<Failure> fetch_outputs();
  /// As last fetched, in the order in which they were added.
  std::span<const std::byte> output(std::size_t index) const;

  /// Slow: it reads them all back.
  std::optional<Failure> check_inputs();

 private:
  struct Array {
    std::string name;
    Resource memory;
    std::size_t start;
    std::size_t bytes;

    std::byte* data() const { return static_cast<std::byte*>(memory.get()) + start; }
  };

  struct Input : Array {
    std::string digest;
  };

  struct Output : Array {
    std::vector<std::byte> initial;
    std::vector<std::byte> fetched{};
  };

  Array allocate(const std::string& name, std::size_t bytes, std::size_t offset);
  std::optional<Failure> fetch(const Array& array, std::vector<std::byte>& with_guards);

  Executor& executor_;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
};

}  // namespace kiln::tuner
