// Calls drawn at random, which no default rule has been fitted to.
#pragma once

#include "tuner/bench/bench.hpp"

namespace kiln::bench {

/// Of the named operations in turn, over all their flags, and with each magnitude of size as likely as
/// another.
std::vector<Case> drawn_cases(const std::vector<std::string>& operations, const Draw& draw);

}  // namespace kiln::bench
