#pragma once

#include "tuner/caches/assessor.hpp"
#include "tuner/plan.hpp"

namespace kiln::tuner {

/// What a run will tune on one GPU, given the winners that it has already.
struct Agenda {
  /// Problems whose winner is missing or stale come first, then those tuned longest ago, so that repeated
  /// short runs get through a long list.
  std::vector<Task> tasks;
  /// Left out, because a look-alike would be a step back from the operands that they were tuned on.
  std::size_t spared = 0;
};

/// With `fresh`, none is spared.
Agenda make_agenda(const Scope& scope, const Shard& shard, const Catalog& catalog, const DeviceInfo& device,
                   const Settings& settings, bool fresh);

}  // namespace kiln::tuner
