// What a call waits for when none of its code is in a cache.
#include <fmt/format.h>

#include <set>

#include "runtime/compiler/compiler.hpp"
#include "runtime/device/backend.hpp"
#include "runtime/engine/space.hpp"
#include "runtime/support/process.hpp"
#include "tuner/bench/bench.hpp"

namespace kiln::bench {

std::vector<Row> measure_cold_call(const Case& subject, const Options& options) {
  const Architecture target =
      options.target.empty() ? find_backend(Settings::from_environment()).device(options.device).architecture
                             : architecture_named(options.target);
  const tuner::WorkloadFamily& family = tuner::family_named(tuner::built_in_catalog(), subject.operation);
  Row slowest{
      .name = fmt::format("{}{} for {}", subject.request.contains("matrix") ? subject.operation + " " : "",
                          subject.name(), target.name),
      .config_from = "default"};
  std::set<Config> timed;
  // Which of these it is, only an analysis on the GPU would tell. The first is that of a call without one.
  const tuner::Request request = family.completed(subject.request);
  std::vector<Problem> problems = family.problems_of(request);
  const bool is_analysed = !request.contains("preprocess") || request.at("preprocess") == "yes";
  if (!is_analysed) problems.resize(1);
  for (const Problem& problem : problems) {
    const Space space(problem, target);
    const Config config = space.default_config();
    if (!timed.insert(config).second) continue;
    std::vector<KernelSource> kernels = space.kernels(config);
    if (is_analysed) kernels.append_range(family.operation().analysis_kernels(problem));

    // A new process, which has to load the compiler too.
    const Clock::time_point start = Clock::now();
    Compiler::require(target).compile_in_child(kernels);
    const double time = since(start).count() * 1e6;
    if (time <= slowest.kiln_us) continue;
    slowest.kiln_us = time;
    slowest.config = family.operation().to_text(config);
  }
  return {slowest};
}

}  // namespace kiln::bench
