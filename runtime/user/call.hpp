#pragma once

#include "runtime/engine/executor.hpp"
#include "runtime/user/kernel_operation.hpp"

namespace kiln::user {

/// One call of a user's kernel, checked and packed. It allocates nothing.
class Call {
 public:
  Call(const KernelOperation& operation, std::span<const untyped::Argument> arguments);

  void run(Executor& executor);
  void launch(Executor& executor, const Entry& entry, const Resource& kernel, const Config& config);

 private:
  void choose_types(std::span<const untyped::Argument> arguments);
  void take_scalar(const Parameter& parameter, const untyped::Argument& given);
  void take_array(const Parameter& parameter, const untyped::Argument& given);
  void check_length(const Parameter& parameter, const untyped::Argument& given) const;
  void pack(const void* bytes, std::size_t count, std::size_t alignment);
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
};

}  // namespace kiln::user
