#pragma once

#include "runtime/engine/executor.hpp"
#include "runtime/user/kernel_operation.hpp"

namespace kiln::user {

/// What spares a call its checks and expressions, if it has the sizes and types of the one before.
class LastLaunch {
 public:
  /// With more, keeping a call would cost too much of what it saves.
  static constexpr std::size_t most_arguments = 16;

  /// Where an argument's bytes go as they are. It has none if it is a size, or has to be converted.
  struct Place {
    std::uint16_t offset;
    std::uint16_t bytes;
  };

  LastLaunch(const KernelOperation& operation, std::span<const untyped::Argument> arguments,
             std::span<const Place> places, std::span<const std::byte> packed, const Resource& kernel,
             const LaunchShape& shape);

  /// False if the call differs in more than that, and then nothing is launched.
  bool repeat(Executor& executor, const KernelOperation& operation,
              std::span<const untyped::Argument> arguments);

 private:
  struct Kept {
    untyped::Argument argument{0};
    Place place{};
  };

  const KernelOperation* operation_;
  const Resource* kernel_;
  LaunchShape shape_;
  std::size_t count_;
  std::size_t packed_bytes_;
  std::array<Kept, most_arguments> kept_;
  std::array<std::byte, 16 * most_arguments> packed_{};
};

}  // namespace kiln::user
