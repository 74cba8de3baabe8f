#include "runtime/user/last_launch.hpp"

namespace kiln::user {

using untyped::Argument;

LastLaunch::LastLaunch(const KernelOperation& operation, std::span<const Argument> arguments,
                       std::span<const Place> places, std::span<const std::byte> packed,
                       const Resource& kernel, const LaunchShape& shape)
    : operation_(&operation),
      kernel_(&kernel),
      shape_(shape),
      count_(arguments.size()),
      packed_bytes_(packed.size()) {
  for (std::size_t i = 0; i < count_; ++i) kept_[i] = {arguments[i], places[i]};
  std::ranges::copy(packed, packed_.begin());
}

bool LastLaunch::repeat(Executor& executor, const KernelOperation& operation,
                        std::span<const Argument> arguments) {
  if (&operation != operation_ || arguments.size() != count_) return false;
  for (std::size_t i = 0; i < count_; ++i) {
    const Argument& given = arguments[i];
    auto& [last, place] = kept_[i];
    if (given.type != last.type || given.kind != last.kind || given.length != last.length) return false;
    if (given.bytes == last.bytes) continue;
    const bool is_null = given.kind != Argument::Kind::scalar && given.bytes == decltype(given.bytes){};
    if (place.bytes == 0 || is_null) return false;
    last.bytes = given.bytes;
    std::memcpy(&packed_[place.offset], given.bytes.data(), place.bytes);
  }
  executor.device().launch(*kernel_, shape_, std::span(packed_).first(packed_bytes_), executor.stream());
  return true;
}

}  // namespace kiln::user
