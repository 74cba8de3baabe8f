#include "tests/runtime/device/hip/code_object.hpp"

#include <elf.h>
#include <fmt/format.h>

#include "runtime/compiler/amd_metadata.hpp"
#include "runtime/support/text.hpp"

namespace kiln::test {
namespace {

constexpr std::uint64_t lds_bytes = 64 << 10;

std::string_view whole(const void* image) {
  const auto* header = static_cast<const Elf64_Ehdr*>(image);
  if (!std::string_view(static_cast<const char*>(image), SELFMAG).starts_with(ELFMAG) ||
      header->e_machine != EM_AMDGPU)
    throw std::runtime_error("not an AMD code object");
  return {static_cast<const char*>(image),
          header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize};
}

}  // namespace

CodeObject::CodeObject(const void* image)
    : image_(whole(image)), image_as_loaded_(image_), metadata_(amd_metadata(image_)) {}

std::string CodeObject::check_device(std::string_view target, int wave_size) const {
  const std::string triple = metadata_.at("amdhsa.target");
  const std::string built_for = triple.substr(triple.rfind("--") + 2);
  // The processor, and each feature that the code insists on.
  for (const std::string_view part : split(built_for, ':'))
    if (!std::ranges::contains(split(target, ':'), part))
      return fmt::format("code for {} on a {}", built_for, target);
  const int waves_of = kernel().at(".wavefront_size");
  return waves_of == wave_size ? "" : fmt::format("code for waves of {} on waves of {}", waves_of, wave_size);
}

std::string CodeObject::check_symbol(const std::string& name) const {
  return kernel().at(".symbol") == name + ".kd" ? "" : fmt::format("no kernel is named {}", name);
}

std::string CodeObject::check_arguments(std::span<const std::byte> arguments) const {
  std::size_t end = 0;
  for (const nlohmann::json& argument : kernel().at(".args")) {
    if (argument.at(".value_kind").get<std::string>().starts_with("hidden_")) continue;
    const std::size_t offset = argument.at(".offset");
    // kiln passes one struct or one pointer, and so knows of no gap.
    if (offset != end) return fmt::format("an argument lies at {}, and not at {}", offset, end);
    end = offset + argument.at(".size").get<std::size_t>();
  }
  // HIP would read what the kernel takes, whatever size it is told.
  return end == arguments.size() ? "" : fmt::format("{} bytes of arguments for {}", arguments.size(), end);
}

std::string CodeObject::check_launch(const LaunchShape& shape, std::span<const std::byte> arguments) const {
  if (image_ != image_as_loaded_) return "the image has changed since it was loaded";
  const auto [blocks, threads, shared_bytes] = shape;
  const std::uint64_t block_threads = std::uint64_t{threads.x} * threads.y * threads.z;
  const std::uint64_t most_threads = kernel().at(".max_flat_workgroup_size");
  if (block_threads > most_threads)
    return fmt::format("{} threads for at most {}", block_threads, most_threads);
  for (const std::uint64_t length : {std::uint64_t{blocks.x} * threads.x, std::uint64_t{blocks.y} * threads.y,
                                     std::uint64_t{blocks.z} * threads.z})
    if (length == 0 || length > UINT32_MAX) return fmt::format("{} threads in a dimension", length);
  const std::uint64_t lds = kernel().at(".group_segment_fixed_size").get<std::uint64_t>() + shared_bytes;
  if (lds > lds_bytes) return fmt::format("{} bytes of LDS", lds);
  return check_arguments(arguments);
}

}  // namespace kiln::test
