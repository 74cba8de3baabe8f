#pragma once

#include "runtime/engine/caches.hpp"
#include "tuner/search/search.hpp"

namespace kiln::tuner {

/// What the caches hold on the closest other inputs, problems and GPU models, the closest first.
std::vector<Evidence> gather_evidence(const Problem& problem, const std::string& input,
                                      const DeviceInfo& device, const Caches& caches);

}  // namespace kiln::tuner
