#pragma once

#include "common/scalar_argument.hpp"
#include "runtime/ops/sddmm.hpp"

namespace kiln::ops::sddmm {

/// Repeats the handle's last launch, if the call differs from it only in its factors and in where A and B
/// are.
bool launch_again(Executor& executor, const untyped::Sddmm& call);
/// Of a checked call that has entries.
void launch(Executor& executor, const Variant& variant, const untyped::Sddmm& call,
            const ScalarArgument& alpha, const ScalarArgument& beta);

}  // namespace kiln::ops::sddmm
