#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/device/device.hpp"
#include "runtime/support/settings.hpp"

namespace kiln {

/// What a back end's module exports through `kiln_backend`.
class Backend {
 public:
  virtual ~Backend() = default;

  /// Never empty: having no device is an error that says why. Creates no context.
  virtual std::vector<DeviceInfo> devices(const Settings& settings) = 0;

  /// Without an ordinal, the calling thread's current device. Devices are never destroyed, because a captured
  /// graph may use their kernels after the last handle has gone.
  virtual Device& open(std::optional<int> ordinal, const Settings& settings) = 0;
};

/// An error says why the module cannot load.
Backend& load_backend(const std::string& name);

struct FoundBackend {
  Backend& backend;
  std::vector<DeviceInfo> devices;

  /// An ordinal that it lacks is an error.
  const DeviceInfo& device(int ordinal) const;
};

/// The one that KILN_BACKEND names, else the first with a GPU.
FoundBackend find_backend(const Settings& settings);

Device& open_device(const Settings& settings, std::optional<int> ordinal);

}  // namespace kiln

extern "C" kiln::Backend* kiln_backend();
