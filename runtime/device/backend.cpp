#include "runtime/device/backend.hpp"

#include <dlfcn.h>

#include <utility>

#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/library_search.hpp"

namespace kiln {
namespace {

std::vector<std::string> backends_to_try(const Settings& settings) {
  if (!settings.backend.empty()) return {settings.backend};
  // Loading the wrong vendor's runtime first would cost every process milliseconds.
  std::error_code unreadable;
  if (std::filesystem::exists("/dev/kfd", unreadable)) return {"hip", "cuda"};
  return {"cuda", "hip"};
}

/// Two in one process share no memory or streams, and their compilers crash each other.
void refuse_another_hip_runtime() {
  for (const std::filesystem::path& runtime : loaded_libraries("libamdhip64"))
    if (!is_loaded_as(runtime, KILN_HIP_RUNTIME))
      fail(kiln_status_no_device,
           "the program has loaded {}, but kiln was built for {}; build kiln with ROCM_PATH set to the "
           "program's ROCm",
           runtime.string(), KILN_HIP_RUNTIME);
}

}  // namespace

Backend& load_backend(const std::string& name) {
  const std::filesystem::path file = module_folder() / fmt::format("libkiln_{}.so", name);
  if (!std::filesystem::exists(file))
    fail(kiln_status_no_device, "kiln was built without this back end ({} is missing)", file.string());
  if (name == "hip") refuse_another_hip_runtime();
  void* module = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = module ? dlsym(module, "kiln_backend") : nullptr;
  if (!entry) fail(kiln_status_no_device, "{}", dlerror());
  return *reinterpret_cast<decltype(&kiln_backend)>(entry)();
}

const DeviceInfo& FoundBackend::device(int ordinal) const {
  if (ordinal < 0 || std::cmp_greater_equal(ordinal, devices.size()))
    fail(kiln_status_no_device, "there is no device {}: {} has {}, numbered from 0", ordinal,
         devices.front().backend, devices.size());
  return devices[static_cast<std::size_t>(ordinal)];
}

FoundBackend find_backend(const Settings& settings) {
  std::string causes;
  for (const std::string& name : backends_to_try(settings)) {
    try {
      Backend& backend = load_backend(name);
      return {backend, backend.devices(settings)};
    } catch (const Error& error) {
      causes += fmt::format("\n  {}: {}", name, error.what());
    }
  }
  fail(kiln_status_no_device, "no usable GPU{}\nKILN_BACKEND=emulator runs the kernels on the CPU, slowly",
       causes);
}

Device& open_device(const Settings& settings, std::optional<int> ordinal) {
  const FoundBackend found = find_backend(settings);
  return found.backend.open(ordinal ? std::optional(found.device(*ordinal).ordinal) : std::nullopt, settings);
}

}  // namespace kiln
