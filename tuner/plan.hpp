#pragma once

#include "runtime/engine/caches.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::tuner {

/// What a command was asked to work on.
struct Scope {
  /// Empty for all.
  std::string operation;
  /// Empty unless it is one problem.
  Request request;
  bool seen = false;
  /// With `seen`, the text of the one problem wanted.
  std::optional<std::string> only;

  /// Rejects combinations that make no sense.
  Catalog families(const Catalog& catalog) const;
};

struct Shard {
  int index = 0;
  int count = 1;
  /// The rank on this host, if the launcher gave one.
  std::optional<int> local_rank;

  /// "I/N", or "auto" to read MPI's or Slurm's variables.
  static Shard parse(const std::string& text);
};

struct Task {
  const WorkloadFamily* family;
  Request request;
  /// What the winner is filed under, where the request is only a look-alike.
  std::optional<Problem> problem;
};

/// The shard's share of the scope, the most useful first.
std::vector<Task> plan_tasks(const Scope& scope, const Shard& shard, const Catalog& catalog,
                             const Caches& caches);

/// Removes the look-alikes of problems that have been tuned on a user's own operands, and counts them.
std::size_t spare_real_winners(std::vector<Task>& tasks, const DeviceInfo& device, const Caches& caches);

/// Puts problems without a winner first, then those tuned longest ago, so that repeated short runs get
/// through a long list.
void put_neglected_first(std::vector<Task>& tasks, const DeviceInfo& device, const Caches& caches);

}  // namespace kiln::tuner
