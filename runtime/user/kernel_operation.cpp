#include "runtime/user/kernel_operation.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "cache/digest.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/immortal.hpp"
#include "runtime/user/instantiation.hpp"

namespace kiln::user {
namespace {

namespace fs = std::filesystem;

std::vector<Trait> traits_of(const Declaration& declaration) {
  std::vector<Trait> traits;
  for (const TypeVariable& variable : declaration.types) {
    // The first goes by the name that the command's --type looks for.
    Trait& trait = traits.emplace_back(Trait{traits.empty() ? "type" : variable.name, INFINITY});
    for (const ValueType type : variable.choices) trait.labels.emplace_back(facts_of(type).name);
  }
  for (const Size& size : declaration.sizes)
    traits.push_back(size.buckets ? Trait::bucketed(size.name, 1, *size.buckets)
                                  : Trait::exact(size.name, INFINITY, size.most));
  return traits;
}

std::vector<Tunable> tunables_of(const Declaration& declaration, const Sources& sources) {
  std::vector<Tunable> tunables = declaration.tunables;
  for (Tunable& tunable : tunables)
    tunable.is_compiled_in = is_compiled_in(tunable.name, declaration, sources);
  return tunables;
}

/// As an odometer does. False once it has gone round.
bool advance(Config& config, const std::vector<Tunable>& tunables) {
  for (std::size_t i = config.size(); i-- > 0;) {
    const std::vector<int>& values = tunables[i].values;
    const auto next = std::ranges::find(values, config[i]) + 1;
    config[i] = next == values.end() ? values.front() : *next;
    if (next != values.end()) return true;
  }
  return false;
}

}  // namespace

const KernelOperation& KernelOperation::load(const fs::path& json_file) {
  const std::string json = read_text(json_file);
  Declaration declaration = parse_declaration(json, json_file);
  Sources sources = Sources::read(json_file.parent_path(), declaration.source);
  const fs::path file = fs::absolute(json_file);
  std::vector<std::string_view> parts{file.native(), json};
  for (const SourceFile& source : sources.files) parts.emplace_back(source.text());
  const std::string key = cache::digest(parts);

  static std::mutex mutex;
  static auto& loaded = immortal<std::map<std::string, KernelOperation>>();
  const std::scoped_lock lock(mutex);
  return loaded.try_emplace(key, file, std::move(declaration), std::move(sources)).first->second;
}

KernelOperation::KernelOperation(const fs::path& file, Declaration declaration, Sources sources)
    : Operation("user." + declaration.name, traits_of(declaration), tunables_of(declaration, sources)),
      file_(file),
      declaration_(std::move(declaration)),
      sources_(std::move(sources)) {}

Values KernelOperation::values_of(const Problem& problem) const {
  Values values{};
  std::ranges::copy(problem.traits, values.begin());
  for (std::size_t i = 0; i < declaration_.types.size(); ++i)
    values[i] = static_cast<std::int64_t>(
        facts_of(declaration_.types[i].choices[static_cast<std::size_t>(problem[i])]).bytes);
  set_buckets(values, problem);
  return values;
}

void KernelOperation::set_buckets(Values& values, const Problem& problem) const {
  for (std::size_t i = 0; i < declaration_.sizes.size(); ++i) {
    const std::size_t trait = declaration_.trait_of_size(i);
    values[place::first_bucket + trait] = std::min(problem[trait], declaration_.sizes[i].most);
  }
}

void KernelOperation::add_config(Values& values, const Architecture& architecture, const Config& config) {
  std::ranges::copy(config, values.begin() + place::first_tunable);
  values[place::wave_size] = architecture.wave_size;
}

Values KernelOperation::values_of(const Problem& problem, const Architecture& architecture,
                                  const Config& config) const {
  Values values = values_of(problem);
  add_config(values, architecture, config);
  return values;
}

bool KernelOperation::allows(const Problem& problem, const Architecture& architecture,
                             const Config& config) const {
  const Values values = values_of(problem, architecture, config);
  return std::ranges::all_of(declaration_.constraints,
                             [&](const Expression& constraint) { return constraint.holds(values); }) &&
         threads_of(declaration_.kernel, values) > 0;
}

Config KernelOperation::default_config(const Problem& problem, const Architecture& architecture) const {
  Config config(tunables().size());
  std::ranges::transform(tunables(), config.begin(),
                         [](const Tunable& tunable) { return tunable.values.front(); });
  while (!allows(problem, architecture, config))
    if (!advance(config, tunables())) fail_as_empty(problem, architecture, config);
  return config;
}

void KernelOperation::fail_as_empty(const Problem& problem, const Architecture& architecture,
                                    const Config& first) const {
  const Values values = values_of(problem, architecture, first);
  // Evaluating throws for a division by zero, which says more.
  const auto broken = std::ranges::find_if(
      declaration_.constraints, [&](const Expression& constraint) { return constraint(values) == 0; });
  std::string cause = broken == declaration_.constraints.end()
                          ? ""
                          : fmt::format("breaks the constraint '{}'", broken->text());
  if (cause.empty()) {
    for (const Expression& length : declaration_.kernel.block)
      cause += fmt::format("{} {}", cause.empty() ? "makes a block of" : " x", length(values));
    cause += " threads, where 1 to 1024 are allowed";
  }
  fail(kiln_status_invalid_value, "{}: no config is legal for '{}' on {}; the first, '{}', {}", file_,
       to_text(problem), architecture.name, to_text(first), cause);
}

std::vector<KernelSource> KernelOperation::kernels(const Problem& problem, const Architecture& architecture,
                                                   const Config& config) const {
  return {instantiate(declaration_, sources_, declaration_.kernel, problem,
                      values_of(problem, architecture, config))};
}

std::vector<KernelSource> KernelOperation::checking_kernels(const Problem& problem,
                                                            const Architecture& architecture) const {
  const Values values = values_of(problem, architecture, default_config(problem, architecture));
  if (threads_of(checking_entry(), values) == 0)
    fail(kiln_status_invalid_value, "{}: the reference's block must have 1 to 1024 threads", file_);
  return {instantiate(declaration_, sources_, checking_entry(), problem, values)};
}

std::vector<Problem> KernelOperation::standard_grid() const {
  Problem typical{this};
  for (std::size_t i = 0; i < declaration_.sizes.size(); ++i)
    typical.traits[declaration_.trait_of_size(i)] =
        declaration_.sizes[i].trait_for(declaration_.sizes[i].typical);
  std::vector<Problem> grid{typical};
  constexpr std::size_t most_problems = 256;
  for (std::size_t variable = 0; variable < declaration_.types.size(); ++variable) {
    const std::vector<Problem> so_far = grid;
    for (std::int64_t type = 1; type < std::ssize(declaration_.types[variable].choices); ++type)
      for (const Problem& problem : so_far)
        if (grid.size() < most_problems) grid.emplace_back(problem).traits[variable] = type;
  }
  return grid;
}

}  // namespace kiln::user
