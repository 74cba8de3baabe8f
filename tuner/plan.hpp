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
  /// The one problem wanted, as the cache names it.
  std::optional<std::string> problem;

  bool has_grids() const { return request.empty() && !seen && !problem; }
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
  /// What the winner is filed under. Without one, the request decides.
  std::optional<Problem> problem;
  bool is_look_alike = problem.has_value();
  /// The request of a stale winner from real operands.
  std::string earlier_request{};

  /// On those operands, if they can still be made and still map to the problem.
  Task on_earlier_operands() const;
};

/// By their keys, and within one key as they were added.
std::vector<Task> in_order(std::multimap<std::int64_t, Task>& keyed);

/// The shard's share of the scope, the most useful first. A scope that includes grids includes `stale` too.
std::vector<Task> plan_tasks(const Scope& scope, const Shard& shard, const Catalog& catalog,
                             const Caches& caches, const std::vector<Problem>& stale = {});

}  // namespace kiln::tuner
