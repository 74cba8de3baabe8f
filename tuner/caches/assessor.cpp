#include "tuner/caches/assessor.hpp"

#include "tuner/workers/compile_pool.hpp"

namespace kiln::tuner {

const char* name_of(Standing standing) {
  constexpr const char* names[] = {"current", "stale", "unusable", "unknown"};
  return names[static_cast<int>(standing)];
}

void Assessor::add_target(const Architecture& architecture) {
  targets_[architecture.name] = Target{architecture, compiler_for_workers(architecture, settings_)};
}

const Assessor::Target* Assessor::target_named(const std::string& name) {
  const auto [entry, is_new] = targets_.try_emplace(name);
  if (const std::optional<Architecture> architecture = is_new ? find_architecture(name) : std::nullopt)
    add_target(*architecture);
  return entry->second ? &*entry->second : nullptr;
}

const Operation* Assessor::operation_named(const std::string& name) const {
  const auto family = std::ranges::find(catalog_, name, &WorkloadFamily::name);
  return family == catalog_.end() ? nullptr : &(*family)->operation();
}

bool Assessor::knows(const cache::Subject& subject) {
  return operation_named(subject.operation) != nullptr && target_named(subject.architecture) != nullptr;
}

std::optional<Space> Assessor::space_of(const cache::Subject& subject) {
  const std::optional<Problem> problem =
      knows(subject) ? operation_named(subject.operation)->parse_problem(subject.problem) : std::nullopt;
  if (!problem) return std::nullopt;
  return Space(*problem, target_named(subject.architecture)->architecture);
}

const Compiler* Assessor::compiler_for(const std::string& architecture) {
  const Target* target = target_named(architecture);
  return target && target->compiler ? &*target->compiler : nullptr;
}

bool Assessor::is_usable(const cache::Winner& winner) {
  const std::optional<Space> space = space_of(winner.subject);
  return space ? space->admit(winner.config).has_value() : !knows(winner.subject);
}

Standing Assessor::standing_of(const cache::Subject& subject, const std::string& config,
                               const std::string& build) {
  if (!knows(subject)) return Standing::unknown;
  const std::optional<Space> space = space_of(subject);
  const std::optional<Config> legal = space ? space->admit(config) : std::nullopt;
  if (!space || !legal) return Standing::unusable;
  const Compiler* compiler = compiler_for(subject.architecture);
  if (!compiler) return Standing::unknown;
  return compiler->build_of(space->kernels(*legal)) == build ? Standing::current : Standing::stale;
}

}  // namespace kiln::tuner
