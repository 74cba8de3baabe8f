#include "runtime/engine/executor.hpp"

#include <fmt/format.h>

#include "runtime/device/backend.hpp"
#include "runtime/engine/first_use.hpp"
#include "runtime/engine/operation.hpp"
#include "runtime/support/error.hpp"

namespace kiln {

Executor::Executor(Settings settings, std::optional<int> ordinal)
    : settings_(std::move(settings)), device_(open_device(settings_, ordinal)), workspace_(device_) {}

std::vector<Resource> Executor::load(const std::vector<KernelSource>& sources, const std::string& scope) {
  std::vector<Resource> kernels;
  kernels.reserve(sources.size());
  for (const KernelSource& source : sources) kernels.push_back(loader_.load(source, scope));
  return kernels;
}

const std::vector<Resource>& Executor::analysis_kernels(const Problem& problem) {
  const auto found = analyses_.find(problem);
  if (found != analyses_.end()) return found->second;
  const Operation& operation = *problem.operation;
  return analyses_.emplace(problem, load(operation.analysis_kernels(problem), operation.name()))
      .first->second;
}

/// A stored config that cannot be compiled or loaded gives way to the default.
Variant Executor::load_variant(const Problem& problem, const Selection& selection) {
  const Operation& operation = *problem.operation;
  const Architecture& architecture = device_.info().architecture;
  const std::string text = operation.to_text(problem);
  const std::string config = operation.to_text(selection.config);
  settings_.log(LogLevel::info,
                fmt::format("{} {}: {} ({})", operation.name(), text, config, name_of(selection.source)));
  try {
    return {
        problem, selection,
        load(operation.kernels(problem, architecture, selection.config), operation.command_scope(problem))};
  } catch (const Error& error) {
    if (selection.source == ConfigSource::default_rule) throw;
    Variant fallback =
        load_variant(problem, {operation.default_config(problem, architecture), ConfigSource::default_rule});
    settings_.warn_once(
        fmt::format("{} uses its default in place of {}: {}", operation.name(), config, error.what()));
    return fallback;
  }
}

const Variant& Executor::choose(const Problem& problem, const std::string& sample) {
  const DeviceInfo& info = device_.info();
  const cache::Subject subject = subject_of(problem, info);
  const Caches& caches = loader_.caches();
  caches.note(cache::Sighting{subject, sample});
  if (const std::string file = problem.operation->file(); !file.empty())
    caches.note(cache::KernelFile{subject.operation, file});

  Selection selection = select_config(problem, info, caches);
  const bool untuned =
      selection.source == ConfigSource::nearest || selection.source == ConfigSource::default_rule;
  if (untuned && settings_.tune_on_first_use && !device_.is_capturing(stream_)) {
    if (tune_on_first_use(problem, info, settings_)) ++tunings_;
    // Another thread may have tuned it meanwhile.
    selection = select_config(problem, info, caches);
  }
  return variants_.emplace(problem, load_variant(problem, selection)).first->second;
}

}  // namespace kiln
