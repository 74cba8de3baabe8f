#include "runtime/engine/executor.hpp"

#include <fmt/format.h>

#include "runtime/device/backend.hpp"
#include "runtime/engine/first_use.hpp"
#include "runtime/engine/kernel_loader.hpp"
#include "runtime/engine/operation.hpp"

namespace kiln {

Executor::Executor(Settings settings, std::optional<int> ordinal)
    : settings_(std::move(settings)), device_(open_device(settings_, ordinal)), workspace_(device_) {}

std::vector<Resource> Executor::load(const std::vector<KernelSource>& sources) {
  std::vector<Resource> kernels;
  for (const KernelSource& source : sources) {
    auto [kernel, compiled] = load_kernel(device_, source, settings_);
    kernels.push_back(std::move(kernel));
    if (compiled) ++compile_count_;
  }
  return kernels;
}

const std::vector<Resource>& Executor::analysis_kernels(const Problem& problem) {
  const auto found = analyses_.find(problem);
  if (found != analyses_.end()) return found->second;
  return analyses_.emplace(problem, load(problem.operation->analysis_kernels(problem))).first->second;
}

const Variant& Executor::choose(const Problem& problem, const std::string& sample) {
  const Operation& operation = *problem.operation;
  const DeviceInfo& info = device_.info();
  const cache::Subject subject = subject_of(problem, info);
  const Caches caches(settings_);
  caches.keep(cache::Sighting{subject, sample});

  Selection selection = select_config(problem, info, caches);
  const bool untuned =
      selection.source == ConfigSource::nearest || selection.source == ConfigSource::default_rule;
  if (untuned && settings_.tune_on_first_use && !device_.is_capturing(stream_)) {
    if (tune_on_first_use(subject, info, settings_)) ++compile_count_;
    // Another thread may have tuned it meanwhile.
    selection = select_config(problem, info, caches);
  }
  settings_.log(LogLevel::info, fmt::format("{} {}: {} ({})", subject.operation, subject.problem,
                                            operation.to_text(selection.config), name_of(selection.source)));
  std::vector<Resource> kernels = load(operation.kernels(problem, info.architecture, selection.config));
  return variants_.emplace(problem, Variant{problem, std::move(selection), std::move(kernels)}).first->second;
}

}  // namespace kiln
