#include <unistd.h>

#include <atomic>
#include <cerrno>

#include "runtime/device/gpu/vendor.hpp"
#include "runtime/support/library_search.hpp"

namespace kiln::gpu {

namespace {

/// 5.4. An earlier one runs a module's kernel at once, and leaves the graph empty.
constexpr int first_version_that_captures = 50'400'000;

std::atomic<bool> has_shut_down = false;

/// A runtime that was loaded late destroys its statics soon after this module's, and so before those that the
/// program made earlier. One that the program links outlives them all.
struct ShutdownWatch {
  ShutdownWatch() = default;
  ShutdownWatch(const ShutdownWatch&) = delete;
  ShutdownWatch& operator=(const ShutdownWatch&) = delete;
  ~ShutdownWatch() { has_shut_down = !was_loaded_with_kiln("libamdhip64"); }
};

void require_runtime() {
  if (has_shut_down)
    fail(kiln_status_no_device,
         "HIP has shut down, as the program is exiting; to call kiln this late, link the program with "
         "-Wl,--no-as-needed -lamdhip64");
}

const ShutdownWatch shutdown_watch;

}  // namespace

int device_count() {
  require_runtime();
  int count = 0;
  const hipError_t result = hipGetDeviceCount(&count);
  const bool is_locked_out = result != hipSuccess && access("/dev/kfd", R_OK | W_OK) != 0 && errno == EACCES;
  check(result, is_locked_out ? "open /dev/kfd, which usually takes membership of the group 'render'"
                              : "find an AMD GPU");
  return count;
}

DeviceInfo describe_device(int ordinal) {
  hipDeviceProp_t properties{};
  check(hipGetDeviceProperties(&properties, ordinal), "read the device's properties");
  int version = 0;
  check(hipRuntimeGetVersion(&version), "read HIP's version");
  const Architecture architecture =
      architecture_of_device(properties.gcnArchName, Vendor::amd, properties.warpSize);
  return {.backend = "hip",
          .ordinal = ordinal,
          // The name comes from a list of the driver's, which lacks some boards.
          .name = properties.name[0] != '\0' ? properties.name : architecture.name,
          .architecture = architecture,
          .compute_units = properties.multiProcessorCount,
          .memory_bytes = properties.totalGlobalMem,
          .cache_bytes = static_cast<std::size_t>(
              std::max<std::int64_t>(properties.l2CacheSize, architecture.cache_bytes())),
          .pci_address = pci_address(properties.pciDomainID, properties.pciBusID, properties.pciDeviceID),
          .can_capture = version >= first_version_that_captures};
}

// A reset frees memory and streams but keeps modules, so the ordinal is identity enough.
Context find_context(std::optional<int> ordinal) {
  const int device = ordinal ? *ordinal : current_binding();
  return {device, device, static_cast<std::uint64_t>(device)};
}

// HIP sets no lower limit.
void allow_all_shared_memory(hipFunction_t /*kernel*/, const Architecture& /*architecture*/) {}

void check_shape(const LaunchShape& shape) {
  // Under capture HIP cuts the product to 32 bits without a word.
  if (std::uint64_t{shape.blocks.x} * shape.threads.x > UINT32_MAX)
    fail(kiln_status_invalid_size, "a grid of {} blocks of {} threads passes HIP's limit of {} threads in x",
         shape.blocks.x, shape.threads.x, UINT32_MAX);
}

// HIP lets a stream finish before it destroys it.
std::uint64_t identify_queue(hipStream_t stream) {
  return stream == hipStreamPerThread ? static_cast<std::uint64_t>(gettid()) : 0;
}

Binding current_binding() {
  require_runtime();
  int device = 0;
  check(hipGetDevice(&device), "find the current device");
  return device;
}

hipError_t bind(Binding binding) { return hipSetDevice(binding); }

}  // namespace kiln::gpu
