#include <nlohmann/json.hpp>
#include <set>

#include "runtime/engine/selection.hpp"
#include "runtime/engine/space.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/host.hpp"
#include "tuner/caches/writable_cache.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/cli/winners.hpp"
#include "tuner/interrupt.hpp"
#include "tuner/usage_error.hpp"
#include "tuner/workers/compile_pool.hpp"

namespace kiln::cli {
namespace {

using SourcesByKey = std::map<std::string, KernelSource>;

std::vector<Problem> problems_in(const Options& options, const Caches& caches) {
  std::vector<Problem> problems;
  for (const tuner::Task& task : tuner::plan_tasks(options.scope, {}, options.catalog, caches)) {
    if (!task.problem) return task.family->problems_of(task.request);
    problems.push_back(*task.problem);
  }
  return problems;
}

/// For each problem, the default and what each model with winners would choose.
SourcesByKey sources_for(std::vector<Problem> problems, const Architecture& target, const Options& options,
                         const Caches& caches) {
  std::set<int> models;
  caches.search([&](const cache::Store& store, Caches::Layer /*layer*/) {
    for (const tuner::WorkloadFamily* family : options.scope.families(options.catalog)) {
      for (const cache::Winner& winner : store.winners(family->name(), target.name)) {
        models.insert(winner.subject.compute_units);
        const std::optional<Problem> problem = family->operation().parse_problem(winner.subject.problem);
        if (problem && options.scope.has_grids()) problems.push_back(*problem);
      }
    }
    return false;
  });

  SourcesByKey sources;
  const auto add = [&](const std::vector<KernelSource>& kernels) {
    for (const KernelSource& source : kernels) sources.try_emplace(code_key(source, target), source);
  };
  // With these, a call that finds no compiler gets far enough to name the problem that it lacks.
  for (const tuner::WorkloadFamily* family : options.catalog)
    for (const Problem& problem : family->operation().analysis_problems())
      add(family->operation().analysis_kernels(problem));
  for (const Problem& problem : problems) {
    const Operation& operation = *problem.operation;
    add(operation.checking_kernels(problem, target));
    add(operation.kernels(problem, target, operation.default_config(problem, target)));
    for (const int compute_units : models) {
      DeviceInfo model;
      model.architecture = target;
      model.compute_units = compute_units;
      add(operation.kernels(problem, target, select_config(problem, model, caches).config));
    }
  }
  return sources;
}

nlohmann::ordered_json compile_for(const Architecture& target, const SourcesByKey& sources,
                                   const Options& options, const Settings& settings,
                                   const tuner::WritableCache& cache) {
  tuner::CompilePool pool(target, settings, options.jobs.value_or(usable_cores()));
  nlohmann::ordered_json objects = nlohmann::ordered_json::array();
  const auto list = [&](const cache::Code& code, const char* from) {
    objects.emplace_back(to_json(code))["code_from"] = from;
  };
  std::vector<tuner::CompilePool::Result> compiling;
  std::map<std::string, std::optional<cache::Code>> stored;
  cache.use([&](const cache::Store& store) {
    for (const auto& [key, source] : sources) stored[key] = store.code(key, pool.compiler().identity());
  });
  for (const auto& [key, source] : sources) {
    if (const std::optional<cache::Code>& code = stored[key]) {
      list(*code, "cache");
    } else {
      compiling.push_back(pool.submit({source}));
    }
  }
  for (tuner::CompilePool::Result& result : compiling) {
    const cache::Code code = result.get().front();
    cache.update([&](cache::Store& store) { store.put(code); });
    list(code, "compiled");
  }
  if (!options.json)
    fmt::print("{}: {} code objects in {}, {} of them newly compiled by {}\n", target.name, objects.size(),
               settings.cache.string(), compiling.size(), pool.compiler().identity());
  return objects;
}

}  // namespace

Architecture target_named(const std::string& name) {
  try {
    return architecture_named(name);
  } catch (const Error& error) {
    throw tuner::UsageError("{}", error.what());
  }
}

int compile(const Options& options) {
  const Settings settings = Settings::from_environment();
  std::vector<Architecture> targets(options.targets.size());
  std::ranges::transform(options.targets, targets.begin(), target_named);
  options.scope.families(options.catalog);
  const tuner::WritableCache cache(settings);
  const Caches caches(settings, Caches::Reader::command);
  std::vector<SourcesByKey> sources(targets.size());
  cache.while_reading([&] {
    const std::vector<Problem> problems = problems_in(options, caches);
    std::ranges::transform(targets, sources.begin(), [&](const Architecture& target) {
      return sources_for(problems, target, options, caches);
    });
  });

  tuner::catch_interrupts();
  nlohmann::ordered_json all = nlohmann::ordered_json::array();
  for (std::size_t i = 0; i < targets.size(); ++i) {
    const nlohmann::ordered_json objects = compile_for(targets[i], sources[i], options, settings, cache);
    all.insert(all.end(), objects.begin(), objects.end());
  }
  if (options.json) print_json({{"ok", true}, {"code", all}});
  return 0;
}

}  // namespace kiln::cli
