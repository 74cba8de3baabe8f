#pragma once

#include "runtime/support/settings.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::tuner {

/// Adds the users' kernels that programs have launched or the tuner has tuned, unless the catalog has their
/// names. Their paths lead to source that will run, so they come only from the user's own files, if those are
/// trusted.
/// Returns a message for each that can no longer be read.
std::vector<std::string> add_known_kernels(Catalog& catalog, const Settings& settings);

}  // namespace kiln::tuner
