#pragma once

#include "tuner/trials.hpp"

namespace kiln::tuner {

/// Runs the `field`, whose last config is the default, at an edge of the bucket. Removes those that fail
/// there, which `trials` records, and those much slower than the default, for which it returns the reasons.
/// If the edge's operands cannot be made, it returns that instead.
std::vector<std::string> try_edge(const WorkloadFamily& family, const Request& edge,
                                  std::vector<Config>& field, Runner& runner, Trials& trials,
                                  Seconds time_for_race);

}  // namespace kiln::tuner
