#pragma once

#include "common/scalar_argument.hpp"
#include "runtime/ops/bsrmm.hpp"

namespace kiln::ops::bsrmm {

/// Enqueues a call that differs from the executor's last one only in its factors and in where B and C lie,
/// which needs no new checks or planning. False, with nothing done, for any other call.
bool launch_again(Executor& executor, const untyped::Bsrmm& call);

/// Enqueues a checked call whose C is not empty.
void launch(Executor& executor, const Variant& variant, const untyped::Bsrmm& call,
            const ScalarArgument& alpha, const ScalarArgument& beta);

}  // namespace kiln::ops::bsrmm
