// What the tuner and its workers send each other.
#pragma once

#include "runtime/compiler/compile_job.hpp"
#include "tuner/failure.hpp"

namespace kiln::tuner {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, outcome, reason)
}  // namespace kiln::tuner
