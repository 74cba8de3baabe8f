#include "tuner/agenda.hpp"

namespace kiln::tuner {
namespace {

/// The user's own; a site's are for its keeper to tune.
std::vector<Problem> stale_problems(const Catalog& families, const DeviceInfo& device, const Caches& caches,
                                    Assessor& assessor) {
  std::vector<cache::Winner> winners;
  caches.search([&](const cache::Store& store, Caches::Layer layer) {
    if (layer != Caches::Layer::user) return true;
    for (const WorkloadFamily* family : families)
      std::ranges::move(store.winners(family->name(), device.architecture.name), std::back_inserter(winners));
    return true;
  });
  std::vector<Problem> problems;
  for (const cache::Winner& winner : winners) {
    if (winner.subject.compute_units != device.compute_units) continue;
    const std::optional<Space> space = assessor.space_of(winner.subject);
    if (space && assessor.standing_of(winner) != Standing::current) problems.push_back(space->problem());
  }
  return problems;
}

/// The one that calls use, or else one that they pass over.
std::optional<cache::Winner> winner_of(const Problem& problem, const DeviceInfo& device, const Caches& caches,
                                       Assessor& assessor) {
  std::optional<cache::Winner> found;
  caches.search([&](const cache::Store& store, Caches::Layer /*layer*/) {
    std::optional<cache::Winner> winner = store.winner(subject_of(problem, device));
    const bool is_used = winner && assessor.is_usable(*winner);
    if (is_used || !found) found = std::move(winner);
    return is_used;
  });
  return found;
}

}  // namespace

Agenda make_agenda(const Scope& scope, const Shard& shard, const Catalog& catalog, const DeviceInfo& device,
                   const Settings& settings, bool fresh) {
  const Caches caches(settings, Caches::Reader::command);
  Assessor assessor(catalog, settings);
  assessor.add_target(device.architecture);
  const std::vector<Problem> stale = scope.has_grids()
                                         ? stale_problems(scope.families(catalog), device, caches, assessor)
                                         : std::vector<Problem>();

  Agenda agenda;
  std::multimap<std::int64_t, Task> by_age;
  for (Task& task : plan_tasks(scope, shard, catalog, caches, stale)) {
    const std::optional<cache::Winner> winner =
        task.problem ? winner_of(*task.problem, device, caches, assessor) : std::nullopt;
    const bool is_current = winner && assessor.standing_of(*winner) == Standing::current;
    if (winner && !is_current) task.earlier_request = winner->request;
    if (is_current && !winner->on_look_alike && !fresh) {
      ++agenda.spared;
    } else {
      by_age.emplace(is_current ? winner->tuned_at : 0, std::move(task));
    }
  }
  agenda.tasks = in_order(by_age);
  return agenda;
}

}  // namespace kiln::tuner
