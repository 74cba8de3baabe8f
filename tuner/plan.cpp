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
    const auto number = [](const std::string& text) { return parse_number<int>(text).value_or(-1); };
    const Shard shard{number(*rank), number(*ranks), number(*local_rank)};
    if (shard.index < 0 || shard.index >= shard.count || shard.local_rank < 0)
      throw UsageError("--shard auto cannot make a rank of {}='{}', {}='{}' and {}='{}'", launcher.rank,
                       *rank, launcher.ranks, *ranks, launcher.local_rank, *local_rank);
    return shard;
  }
  throw UsageError(
      "--shard auto found no rank variables of Open MPI, MPICH or Slurm; run it under mpirun or srun");
}

/// A cache may name a problem that no call maps to, and that must not keep the others from being tuned.
void add_look_alike(std::vector<Task>& tasks, const WorkloadFamily& family, const Problem& problem,
                    const Fields& sample) {
  try {
    tasks.push_back({&family, family.look_alike(problem, sample), problem});
  } catch (const UsageError&) {
    return;
  }
}

/// On any GPU model: what a program does on one, it may do on another.
std::vector<Task> seen_tasks(const Scope& scope, const Catalog& families, const Caches& caches) {
  std::vector<Task> tasks;
  std::unordered_set<Problem, ProblemHash> planned;
  caches.search([&](const cache::Store& store, Caches::Layer /*layer*/) {
    for (const cache::Sighting& sighting : store.sightings()) {
      const auto family = std::ranges::find(families, sighting.subject.operation, &WorkloadFamily::name);
      if (family == families.end() || (scope.problem && sighting.subject.problem != scope.problem)) continue;
      const std::optional<Problem> problem = (*family)->operation().parse_problem(sighting.subject.problem);
      if (problem && planned.insert(*problem).second)
        add_look_alike(tasks, **family, *problem, parse_fields(sighting.sample).value_or(Fields()));
    }
    return false;
  });
  return tasks;
}

Task typical_task(const WorkloadFamily& family, const Problem& problem) {
  return {&family, family.look_alike(problem, {}), problem};
}

Task named_task(const Scope& scope, const WorkloadFamily& family, const Caches& caches) {
  const Operation& operation = family.operation();
  const std::optional<Problem> problem = operation.parse_problem(scope.problem.value_or(""));
  if (!problem)
    throw UsageError(
        "--problem is '{}', but must be a problem of {} as `kiln cache list` prints it, such as '{}'",
        scope.problem.value_or(""), family.name(), operation.to_text(operation.standard_grid().front()));
  const std::vector<Task> seen = seen_tasks(scope, {&family}, caches);
  return seen.empty() ? typical_task(family, *problem) : seen.front();
}

std::vector<Task> typical_tasks(const std::vector<Problem>& problems, const Catalog& families) {
  std::vector<Task> tasks;
  for (const Problem& problem : problems)
    for (const WorkloadFamily* family : families)
      if (problem.operation == &family->operation()) add_look_alike(tasks, *family, problem, {});
  return tasks;
}

/// Takes from the operations in turn, so that a short budget reaches the first problems of each.
std::vector<Task> grid_tasks(const Catalog& families) {
  std::multimap<std::int64_t, Task> by_rank;
  for (const WorkloadFamily* family : families) {
    std::int64_t rank = 0;
    for (const Problem& problem : family->operation().standard_grid())
      by_rank.emplace(rank++, typical_task(*family, problem));
  }
  return in_order(by_rank);
}

}  // namespace

Catalog Scope::families(const Catalog& catalog) const {
  if (!request.empty() && operation.empty())
    throw UsageError("--{} needs an operation", request.begin()->first);
  if (!request.empty() && seen)
    throw UsageError("--seen cannot be combined with --{}", request.begin()->first);
  if (problem && operation.empty()) throw UsageError("--problem needs an operation");
  if (problem && (seen || !request.empty()))
    throw UsageError("--problem cannot be combined with --{}", seen ? "seen" : request.begin()->first);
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
                             const Caches& caches, const std::vector<Problem>& stale) {
  const Catalog families = scope.families(catalog);
  std::vector<Task> tasks;
  std::unordered_set<Problem, ProblemHash> planned;
  // Each list is dealt on its own, so that the grid is dealt alike by shards whose caches have seen different
  // things.
  const auto add_share = [&](const std::vector<Task>& all) {
    for (auto i = static_cast<std::size_t>(shard.index); i < all.size();
         i += static_cast<std::size_t>(shard.count))
      if (!all[i].problem || planned.insert(*all[i].problem).second) tasks.push_back(all[i]);
  };
  if (!scope.request.empty()) {
    add_share({{families.front(), families.front()->completed(scope.request), std::nullopt}});
  } else if (scope.problem) {
    add_share({named_task(scope, *families.front(), caches)});
  } else {
    if (scope.seen || scope.operation.empty()) add_share(seen_tasks(scope, families, caches));
    if (scope.has_grids()) {
      add_share(typical_tasks(stale, families));
      add_share(grid_tasks(families));
    }
  }
  return tasks;
}

std::vector<Task> in_order(std::multimap<std::int64_t, Task>& keyed) {
  std::vector<Task> tasks;
  tasks.reserve(keyed.size());
  for (auto& [key, task] : keyed) tasks.push_back(std::move(task));
  return tasks;
}

Task Task::on_earlier_operands() const {
  if (earlier_request.empty()) return *this;
  try {
    const Request earlier = family->completed(request_from_text(earlier_request));
    if (!std::ranges::contains(family->problems_of(earlier), problem)) return *this;
    return {family, earlier, problem, false};
  } catch (const std::exception&) {
    return *this;
  }
}

}  // namespace kiln::tuner
