#pragma once

#include "runtime/ops/bsrmm_tiling.hpp"

namespace kiln::ops::bsrmm {

/// Legal for every problem that a call can have.
Knobs default_knobs(const Problem& problem, const Architecture& architecture);

}  // namespace kiln::ops::bsrmm
