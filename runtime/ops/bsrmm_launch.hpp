#pragma once

#include "common/scalar_argument.hpp"
#include "runtime/ops/bsrmm.hpp"

namespace kiln::ops::bsrmm {

/// Enqueues a checked call whose C is not empty.
void launch(Executor& executor, const Variant& variant, const untyped::Bsrmm& call,
            const ScalarArgument& alpha, const ScalarArgument& beta);

}  // namespace kiln::ops::bsrmm
