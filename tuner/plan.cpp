#include "tuner/plan.hpp"

#include <unordered_set>

#include "tuner/usage_error.hpp"

namespace kiln::tuner {
namespace {

struct Launcher {
  const char* rank;
  const char* ranks;
  const char* local_rank;
};

/// MPI's come first: under Slurm, mpirun's processes also inherit Slurm's variables of the whole allocation.
constexpr Launcher launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
    {"PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"},
    {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"}};

Shard shard_from_launcher() {
  for (const Launcher& launcher : launchers) {
    const auto rank = environment_variable(launcher.rank);
    const auto ranks = environment_variable(launcher.ranks);
    const auto local_rank = environment_variable(launcher.local_rank);
    if (!rank || !ranks || !local_rank) continue;
    Shard shard = Shard::parse(*rank + "/" + *ranks);
    shard.local_rank = parse_number<int>(*local_rank).value_or(-1);
    if (shard.local_rank < 0)
      throw UsageError("{} is '{}', which is not a rank", launcher.local_rank, *local_rank);
    return shard;
  }
  throw UsageError(
      "--shard auto found no rank variables of Open MPI, MPICH or Slurm; run it under mpirun or srun");
}

/// On any GPU model: what a program does on one, it may do on another.
std::vector<Task> seen_tasks(const Scope& scope, const Catalog& families, const Caches& caches) {
  std::vector<Task> tasks;
  std::unordered_set<Problem, ProblemHash> planned;
  caches.search([&](const cache::Store& store, Caches::Layer /*layer*/) {
    for (const cache::Sighting& sighting : store.sightings()) {
      const auto family = std::ranges::find(families, sighting.subject.operation, &WorkloadFamily::name);
      if (family == families.end() || (!scope.only.empty() && sighting.subject.problem != scope.only))
        continue;
      const std::optional<Problem> problem = (*family)->operation().parse_problem(sighting.subject.problem);
      if (problem && planned.insert(*problem).second)
        tasks.push_back({*family,
                         (*family)->look_alike(*problem, parse_fields(sighting.sample).value_or(Fields())),
                         problem});
    }
    return false;
  });
  if (tasks.empty() && !scope.only.empty())
    throw std::runtime_error("the cache has not seen the problem " + scope.only);
  return tasks;
}

/// Takes from the operations in turn, so that a short budget reaches the first problems of each.
std::vector<Task> grid_tasks(const Catalog& families) {
  std::multimap<std::size_t, Task> by_rank;
  for (const WorkloadFamily* family : families) {
    std::size_t rank = 0;
    for (const Problem& problem : family->operation().standard_grid())
      by_rank.emplace(rank++, Task{family, family->look_alike(problem, {}), problem});
  }
  std::vector<Task> tasks;
  for (auto& [rank, task] : by_rank) tasks.push_back(std::move(task));
  return tasks;
}

}  // namespace

Catalog Scope::families(const Catalog& catalog) const {
  if (!request.empty() && operation.empty())
    throw UsageError("--{} needs an operation", request.begin()->first);
  if (!request.empty() && seen)
    throw UsageError("--seen cannot be combined with --{}", request.begin()->first);
  if (!only.empty() && !seen) throw UsageError("--only needs --seen");
  return operation.empty() ? catalog : Catalog{&family_named(catalog, operation)};
}

Shard Shard::parse(const std::string& text) {
  if (text == "auto") return shard_from_launcher();
  const std::vector<std::string_view> parts = split(text, '/');
  const int index = parts.size() == 2 ? parse_number<int>(parts[0]).value_or(-1) : -1;
  const int count = parts.size() == 2 ? parse_number<int>(parts[1]).value_or(0) : 0;
  if (index < 0 || index >= count)
    throw UsageError("--shard is '{}', but must be auto, or I/N with I from 0 to N-1", text);
  return {index, count, std::nullopt};
}

std::vector<Task> plan_tasks(const Scope& scope, const Shard& shard, const Catalog& catalog,
                             const Caches& caches) {
  const Catalog families = scope.families(catalog);
  std::vector<Task> tasks;
  // Each list is dealt on its own, so that the grid is dealt alike by shards whose caches have seen different
  // things.
  const auto add_share = [&](const std::vector<Task>& all) {
    for (auto i = static_cast<std::size_t>(shard.index); i < all.size();
         i += static_cast<std::size_t>(shard.count))
      if (!all[i].problem || std::ranges::count(tasks, all[i].problem, &Task::problem) == 0)
        tasks.push_back(all[i]);
  };
  if (!scope.request.empty()) {
    add_share({{families.front(), families.front()->completed(scope.request), std::nullopt}});
    return tasks;
  }
  if (scope.seen || scope.operation.empty()) add_share(seen_tasks(scope, families, caches));
  if (!scope.seen) add_share(grid_tasks(families));
  return tasks;
}

void put_untuned_first(std::vector<Task>& tasks, const DeviceInfo& device, const Caches& caches) {
  std::vector<Task> tuned;
  caches.search([&](const cache::Store& store, Caches::Layer /*layer*/) {
    const auto has_winner = [&](const Task& task) {
      return task.problem && store.winner(subject_of(*task.problem, device));
    };
    std::ranges::copy_if(tasks, std::back_inserter(tuned), has_winner);
    std::erase_if(tasks, has_winner);
    return false;
  });
  std::ranges::move(tuned, std::back_inserter(tasks));
}

}  // namespace kiln::tuner
