#pragma once

#include <kiln/kiln.h>
#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "runtime/engine/executor.hpp"
#include "tuner/failure.hpp"

namespace kiln::tuner {

/// Fetching a large output takes far longer than a trial does, so a first look takes only its two ends.
enum class Coverage { ends, whole };

/// A workload's operands on the device, each between two guard zones.
class Arrays {
 public:
  /// Fills guards and unwritten outputs. In all types but f16 it is huge but finite, so a vendor's `0 * old`
  /// is still 0.
  static constexpr unsigned char poison = 0x7f;

  /// Of an output, on the host.
  struct Part {
    std::size_t offset;
    std::span<const std::byte> bytes;
    /// Which of the outputs.
    std::size_t output = 0;
  };

  explicit Arrays(Executor& executor) : executor_(executor) {}

  /// Refuses operands that the host or the device could not hold, before they are generated.
  static void check_room(double bytes, const DeviceInfo& device);

  /// `offset` moves it that many bytes off an aligned address.
  const void* add_input(const std::string& name, std::span<const std::byte> values, std::size_t offset = 0);
  /// `index_of` takes an element of `source`.
  const void* add_indices(const std::string& name, kiln_indextype type, const auto& source, auto index_of) {
    const auto add = [&](auto zero) {
      std::vector<decltype(zero)> indices(source.size());
      for (std::size_t i = 0; i < indices.size(); ++i)
        indices[i] = static_cast<decltype(zero)>(std::invoke(index_of, source[i]));
      return add_input(name, std::as_bytes(std::span(indices)));
    };
    return type == kiln_indextype_i64 ? add(std::int64_t{}) : add(std::int32_t{});
  }
  /// Without initial values, it is poisoned before each call.
  void* add_output(const std::string& name, std::size_t bytes, std::span<const std::byte> initial = {});

  void reset_outputs();
  /// Waits for the stream and brings the outputs to the host. Reports a write next to one.
  std::optional<Failure> fetch_outputs(Coverage coverage);
  /// As last fetched, in the order in which they were added.
  const std::vector<Part>& output(std::size_t index) const { return outputs_.at(index).parts; }
  std::size_t output_count() const { return outputs_.size(); }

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
    std::vector<Part> parts{};
  };

  Array allocate(const std::string& name, std::size_t bytes, std::size_t offset);
  /// Leaves out `skipped` bytes that follow the first `end_bytes`.
  std::optional<Failure> fetch(const Array& array, std::vector<std::byte>& with_guards,
                               std::size_t skipped = 0);

  Executor& executor_;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
};

}  // namespace kiln::tuner
