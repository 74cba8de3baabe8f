#include "runtime/device/gpu/vendor.hpp"

namespace kiln::gpu {
namespace {

CUdevice device_at(int ordinal) {
  CUdevice device = 0;
  check(cuDeviceGet(&device, ordinal), "find the device");
  return device;
}

int attribute(CUdevice device, CUdevice_attribute name) {
  int value = 0;
  check(cuDeviceGetAttribute(&value, name, device), "read the device's properties");
  return value;
}

/// The one that the CUDA runtime uses too. It is never released, as the device is never destroyed.
CUcontext primary_context(int ordinal) {
  CUcontext context = nullptr;
  check(cuDevicePrimaryCtxRetain(&context, device_at(ordinal)), "create a context");
  return context;
}

Context identify(CUcontext context, int ordinal) {
  unsigned long long identity = 0;
  check(cuCtxGetId(context, &identity), "identify the context");
  return {context, ordinal, identity};
}

}  // namespace

int device_count() {
  check(cuInit(0), "start the CUDA driver");
  int count = 0;
  check(cuDeviceGetCount(&count), "count the devices");
  return count;
}

DeviceInfo describe_device(int ordinal) {
  const CUdevice device = device_at(ordinal);
  char name[256];
  check(cuDeviceGetName(name, sizeof(name), device), "read the device's name");
  std::size_t memory_bytes = 0;
  check(cuDeviceTotalMem(&memory_bytes, device), "read the device's memory size");
  return {.backend = "cuda",
          .ordinal = ordinal,
          .name = name,
          .architecture = architecture_of_device(
              fmt::format("sm_{}{}", attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
                          attribute(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)),
              Vendor::nvidia, attribute(device, CU_DEVICE_ATTRIBUTE_WARP_SIZE)),
          .compute_units = attribute(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT),
          .memory_bytes = memory_bytes,
          .cache_bytes = static_cast<std::size_t>(attribute(device, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)),
          .pci_address = pci_address(attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID),
                                     attribute(device, CU_DEVICE_ATTRIBUTE_PCI_BUS_ID),
                                     attribute(device, CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID))};
}

Context find_context(std::optional<int> ordinal) {
  CUcontext current = current_binding();
  if (ordinal || !current) return identify(primary_context(ordinal.value_or(0)), ordinal.value_or(0));
  CUdevice device = 0;
  // After a reset the primary context stays current, but is dead until someone retains it.
  if (cuCtxGetDevice(&device) == CUDA_ERROR_CONTEXT_IS_DESTROYED) {
    for (int other = 0; other < device_count() && primary_context(other) != current; ++other)
      check(cuDevicePrimaryCtxRelease(device_at(other)), "release another device's context");
  }
  check(cuCtxGetDevice(&device), "use the current context");
  unsigned long long identity = 0;
  if (cuCtxGetId(current, &identity) == CUDA_ERROR_CONTEXT_IS_DESTROYED) current = primary_context(device);
  return identify(current, device);
}

void allow_all_shared_memory(CUfunction kernel, const Architecture& architecture) {
  int declared = 0;
  check(cuFuncGetAttribute(&declared, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES, kernel),
        "read a kernel's properties");
  check(cuFuncSetAttribute(kernel, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                           architecture.shared_bytes() - declared),
        "give a kernel its shared memory");
}

// The driver checks all of it.
void check_shape(const LaunchShape& /*shape*/) {}

std::uint64_t identify_queue(CUstream stream) {
  unsigned long long identity = 0;
  check(cuStreamGetId(stream, &identity), "query the stream");
  return identity;
}

Binding current_binding() {
  CUcontext context = nullptr;
  check(cuCtxGetCurrent(&context), "find the current context");
  return context;
}

hipError_t bind(Binding binding) { return cuCtxSetCurrent(binding); }

}  // namespace kiln::gpu
