#pragma once

#include "runtime/device/device.hpp"
#include "runtime/engine/problem.hpp"
#include "runtime/support/process.hpp"
#include "runtime/support/settings.hpp"

namespace kiln {

/// Has the `kiln` command tune a problem that the cache lists as seen. The command makes its own operands,
/// so no trial touches the caller's. A process tries each problem once, and a failure is only a warning.
/// Returns whether this call ran the command to its end. The limit leaves time, beyond the tuner's budget,
/// for starting a second context and making operands.
bool tune_on_first_use(const Problem& problem, const DeviceInfo& device, const Settings& settings,
                       Seconds time_limit = Seconds(15));

}  // namespace kiln
