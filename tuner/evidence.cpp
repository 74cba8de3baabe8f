#include "tuner/evidence.hpp"

#include <map>

#include "runtime/engine/operation.hpp"

namespace kiln::tuner {
namespace {

constexpr std::size_t most_sources = 6;
// In the units of Operation::distance.
constexpr double other_model_distance = 1;
constexpr double other_architecture_distance = 3;

using ByDistance = std::multimap<double, Evidence>;

void add_closest(const cache::Store& store, const Problem& problem, const cache::Subject& own,
                 const std::string& input, ByDistance& found) {
  const Operation& operation = *problem.operation;
  std::multimap<double, cache::Subject> subjects;
  for (cache::Subject& subject : store.measured_subjects(operation.name())) {
    const std::optional<Problem> other = operation.parse_problem(subject.problem);
    if (!other) continue;
    const double distance = operation.distance(problem, *other) +
                            (subject.compute_units != own.compute_units ? other_model_distance : 0) +
                            (subject.architecture != own.architecture ? other_architecture_distance : 0);
    subjects.emplace(distance, std::move(subject));
  }
  std::size_t added = 0;
  for (const auto& [distance, subject] : subjects) {
    if (added >= most_sources) break;
    std::map<std::string, Evidence> by_input;
    for (const cache::Measurement& measurement : store.measurements(subject)) {
      std::optional<Config> config = operation.parse_config(measurement.config);
      if (config && (subject != own || measurement.input != input))
        by_input[measurement.input].push_back({*std::move(config), measurement.time_us});
    }
    for (auto& [name, timings] : by_input) found.emplace(distance, std::move(timings));
    added += by_input.size();
  }
}

}  // namespace

std::vector<Evidence> gather_evidence(const Problem& problem, const std::string& input,
                                      const DeviceInfo& device, const Caches& caches) {
  ByDistance found;
  caches.search([&](const cache::Store& store, Caches::Layer /*layer*/) {
    add_closest(store, problem, subject_of(problem, device), input, found);
    return false;
  });
  std::vector<Evidence> evidence;
  for (auto& [distance, timings] : found)
    if (evidence.size() < most_sources) evidence.push_back(std::move(timings));
  return evidence;
}

}  // namespace kiln::tuner
