#include "tuner/cli/cache/inspection.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "runtime/engine/fields.hpp"

namespace kiln::cli {
namespace {

/// `--type` alone is a filter. With any other flag, the flags describe one call.
std::optional<std::set<std::string>> problems_named(const Options& options) {
  const tuner::Scope& scope = options.scope;
  if (scope.problem) return std::set{*scope.problem};
  if (scope.request.size() == scope.request.count("type")) return std::nullopt;
  const tuner::WorkloadFamily& family = *scope.families(options.catalog).front();
  std::set<std::string> problems;
  for (const Problem& problem : family.problems_of(family.completed(scope.request)))
    problems.insert(family.operation().to_text(problem));
  return problems;
}

bool has_type(const std::string& problem, const std::string& type) {
  return std::ranges::contains(split(problem, ' '), "type=" + type);
}

}  // namespace

Inspection::Inspection(const Options& options)
    : options_(options),
      assessor_(options.catalog, settings_),
      files_(cache_files(settings_, Hosts::all)),
      problems_(problems_named(options)) {
  std::erase_if(files_, [this](const CacheFile& file) {
    if (std::filesystem::exists(file.path)) return false;
    if (file.layer == CacheFile::Layer::site) {
      settings_.log(LogLevel::warning,
                    printable(fmt::format("the site cache {} does not exist", file.path.string())));
      lacks_site_cache_ = true;
    }
    return true;
  });
}

bool Inspection::has_filter() const {
  return !options_.scope.operation.empty() || !options_.scope.request.empty() || !options_.gpu.empty() ||
         problems_;
}

bool Inspection::wants(const cache::Subject& subject, const std::string& device_name) const {
  const std::string& which = options_.scope.operation;
  const auto type = options_.scope.request.find("type");
  return (which.empty() || which == subject.operation || which == id_of(subject)) &&
         (type == options_.scope.request.end() || has_type(subject.problem, type->second)) &&
         (!problems_ || problems_->contains(subject.problem)) &&
         (without_features(options_.gpu) == subject.architecture ||
          strcasestr(device_name.c_str(), options_.gpu.c_str()) != nullptr);
}

std::vector<cache::Winner> Inspection::wanted_winners(const cache::Store& store) const {
  std::vector<cache::Winner> winners = store.winners();
  std::erase_if(winners,
                [this](const cache::Winner& winner) { return !wants(winner.subject, winner.device_name); });
  return winners;
}

std::vector<ShownWinner> Inspection::assessed_winners(const cache::Store& store) {
  std::vector<cache::Winner> winners = wanted_winners(store);
  std::vector<ShownWinner> assessed;
  assessed.reserve(winners.size());
  for (cache::Winner& winner : winners) {
    const tuner::Standing standing = assessor_.standing_of(winner);
    assessed.push_back({std::move(winner), standing});
  }
  return assessed;
}

std::vector<cache::Measurement> Inspection::trials_of(const ShownWinner& winner, const cache::Store& store) {
  std::vector<cache::Measurement> trials = store.measurements(winner.subject);
  std::erase_if(trials, [&](const cache::Measurement& trial) {
    // Times from other source or another compiler did not take part.
    return trial.input != winner.input ||
           (winner.standing == tuner::Standing::current &&
            assessor_.standing_of(trial.subject, trial.config, trial.build) != tuner::Standing::current);
  });
  std::ranges::sort(trials, {}, [](const cache::Measurement& trial) {
    return std::tuple(trial.time_us.value_or(INFINITY), std::string_view(trial.config));
  });
  std::set<std::string> configs;
  std::erase_if(trials,
                [&](const cache::Measurement& trial) { return !configs.insert(trial.config).second; });
  return trials;
}

std::string title_of(const CacheFile& file) {
  constexpr const char* kinds[] = {"Cache", "Host's cache", "Site cache"};
  return fmt::format("{}: {}", kinds[static_cast<int>(file.layer)], file.path.string());
}

}  // namespace kiln::cli
