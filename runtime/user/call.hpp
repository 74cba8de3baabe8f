#pragma once

#include "runtime/user/last_launch.hpp"

namespace kiln::user {

/// One call of a user's kernel, checked and packed. It allocates nothing.
class Call {
 public:
  Call(const KernelOperation& operation, std::span<const untyped::Argument> arguments);

  static void run(Executor& executor, const KernelOperation& operation,
                  std::span<const untyped::Argument> arguments);
  /// Returns the shape, unless the grid is empty.
  std::optional<LaunchShape> launch(Executor& executor, const Entry& entry, const Resource& kernel,
                                    const Config& config);

 private:
  void choose_types(std::span<const untyped::Argument> arguments);
  void take_scalar(const Parameter& parameter, const untyped::Argument& given);
  void take_array(const Parameter& parameter, const untyped::Argument& given);
  void check_length(const Parameter& parameter, const untyped::Argument& given) const;
  void pack(const void* bytes, std::size_t count, std::size_t alignment);
  void note_place(std::size_t index, const untyped::Argument& given);
  std::span<const std::byte> packed() const { return std::span(packed_).first(packed_bytes_); }
  std::string sizes_as_text() const;
  [[noreturn]] void refuse(kiln_status status, const Parameter& parameter, const std::string& actual,
                           const std::string& expected) const;

  const KernelOperation& operation_;
  const Declaration& declaration_;
  Problem problem_;
  Values values_;
  /// As a struct of the parameters lays them out.
  alignas(16) std::array<std::byte, 16 * most_parameters + 8> packed_;
  std::size_t packed_bytes_ = 0;
  std::array<LastLaunch::Place, LastLaunch::most_arguments> places_{};
};

}  // namespace kiln::user
