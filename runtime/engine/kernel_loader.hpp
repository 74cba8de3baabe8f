#pragma once

#include "runtime/compiler/source.hpp"
#include "runtime/device/device.hpp"
#include "runtime/support/settings.hpp"

namespace kiln {

struct LoadedKernel {
  Resource kernel;
  bool compiled;
};

/// Loaded already, else from a cache, else compiled and stored. It stays loaded for all handles of the
/// device.
LoadedKernel load_kernel(Device& device, const KernelSource& source, const Settings& settings);

}  // namespace kiln
