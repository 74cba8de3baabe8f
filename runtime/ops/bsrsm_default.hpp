#pragma once

#include "runtime/ops/bsrsm_tiling.hpp"

namespace kiln::ops::bsrsm {

/// The config of a problem that nobody has tuned. It is always legal.
Knobs default_knobs(const Problem& problem, const Architecture& architecture);

}  // namespace kiln::ops::bsrsm
