// What really differs between HIP and CUDA. hip.cpp and cuda.cpp each define it.
#pragma once

#ifdef KILN_CUDA
#include "runtime/device/gpu/cuda_as_hip.hpp"
#else
#include "runtime/device/gpu/hip_api.hpp"
#endif

#include <cstdint>
#include <optional>
#include <tuple>

#include "runtime/device/device.hpp"
#include "runtime/support/error.hpp"

namespace kiln::gpu {

/// From HIP 7 an error stays until someone reads it, and the program would take it for its own next launch's.
inline void forget(hipError_t result) {
  if (result != hipSuccess) std::ignore = hipGetLastError();
}

inline void check(hipError_t result, const char* action) {
  if (result == hipSuccess) return;
  if (result == hipErrorDeinitialized)
    fail(kiln_status_no_device, "cannot {}: the program is exiting, and the GPU's runtime has shut down",
         action);
  forget(result);
  fail(result == hipErrorOutOfMemory ? kiln_status_memory_error : kiln_status_internal_error, "cannot {}: {}",
       action, hipGetErrorString(result));
}

inline std::string pci_address(int domain, int bus, int device) {
  return fmt::format("{:04x}:{:02x}:{:02x}.0", domain, bus, device);
}

/// What a thread must make current to use a device.
#ifdef KILN_CUDA
using Binding = CUcontext;
#else
using Binding = int;
#endif

struct Context {
  Binding binding;
  int ordinal;
  /// Never used again, so that code loaded before a reset is not taken for loaded after it.
  std::uint64_t identity;
};

int device_count();
DeviceInfo describe_device(int ordinal);
/// Without an ordinal, the calling thread's.
Context find_context(std::optional<int> ordinal);

/// Lets launches of the kernel ask for as much shared memory as the device has.
void allow_all_shared_memory(hipFunction_t kernel, const Architecture& architecture);

/// Refuses what the runtime would accept and then get wrong.
void check_shape(const LaunchShape& shape);

/// See `Device::queue_of`.
std::uint64_t identify_queue(hipStream_t stream);

Binding current_binding();
hipError_t bind(Binding binding);

}  // namespace kiln::gpu
