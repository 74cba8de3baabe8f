#pragma once

#include "common/emulator_host.hpp"
#include "runtime/device/device.hpp"
#include "runtime/support/settings.hpp"

namespace kiln::emulator {

/// Runs the blocks one at a time and their threads as fibers, both in an order drawn from the seed.
/// A deadlock is an error. One grid runs at a time in a process, because shared memory is static.
void run_grid(const Entry& entry, const LaunchShape& shape, const void* arguments,
              const EmulatorSettings& settings);

}  // namespace kiln::emulator
