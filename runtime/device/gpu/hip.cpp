#include <unistd.h>

#include "runtime/device/gpu/vendor.hpp"

namespace kiln::gpu {

int device_count() {
  int count = 0;
  check(hipGetDeviceCount(&count), "find an AMD GPU");
  return count;
}

DeviceInfo describe_device(int ordinal) {
  hipDeviceProp_t properties{};
  check(hipGetDeviceProperties(&properties, ordinal), "read the device's properties");
  return {.backend = "hip",
          .ordinal = ordinal,
          .name = properties.name,
          .architecture = {std::string(without_features(properties.gcnArchName)), Vendor::amd,
                           properties.warpSize},
          .compute_units = properties.multiProcessorCount,
          .memory_bytes = properties.totalGlobalMem,
          .l2_bytes = static_cast<std::size_t>(properties.l2CacheSize),
          .pci_address = pci_address(properties.pciDomainID, properties.pciBusID, properties.pciDeviceID)};
}

Context find_context(std::optional<int> ordinal) {
  const int device = ordinal ? *ordinal : current_binding();
  return {device, device, static_cast<std::uint64_t>(device)};
}

// HIP sets no lower limit.
void allow_all_shared_memory(hipFunction_t /*kernel*/, const Architecture& /*architecture*/) {}

// HIP lets a stream finish before it destroys it.
std::uint64_t identify_queue(hipStream_t stream) {
  return stream == hipStreamPerThread ? static_cast<std::uint64_t>(gettid()) : 0;
}

Binding current_binding() {
  int device = 0;
  check(hipGetDevice(&device), "find the current device");
  return device;
}

hipError_t bind(Binding binding) { return hipSetDevice(binding); }

}  // namespace kiln::gpu
