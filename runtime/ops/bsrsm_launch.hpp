#pragma once

#include "runtime/ops/bsrsm.hpp"

namespace kiln::ops::bsrsm {

/// Enqueues a checked call that has something to solve.
void launch(Executor& executor, const Variant& variant, const untyped::Bsrsm& call,
            const ScalarArgument& alpha, const Analysed& analysed, const Resource& pivot);

}  // namespace kiln::ops::bsrsm
