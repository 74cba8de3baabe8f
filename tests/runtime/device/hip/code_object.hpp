#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <span>
#include <string>

#include "runtime/device/device.hpp"

namespace kiln::test {

/// A real code object, and what its metadata allows. Each check gives its objection, or nothing.
class CodeObject {
 public:
  /// Like HIP, it takes the size from the image's own header, and keeps no copy.
  explicit CodeObject(const void* image);

  std::string_view image() const { return image_; }
  const nlohmann::json& kernel() const { return metadata_.at("amdhsa.kernels").at(0); }

  std::string check_device(std::string_view target, int wave_size) const;
  std::string check_symbol(const std::string& name) const;
  std::string check_launch(const LaunchShape& shape, std::span<const std::byte> arguments) const;

 private:
  std::string check_arguments(std::span<const std::byte> arguments) const;

  std::string_view image_;
  std::string image_as_loaded_;
  nlohmann::json metadata_;
};

}  // namespace kiln::test
