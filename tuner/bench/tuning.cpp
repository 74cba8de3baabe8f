// The tuner itself: its rate, and how good its winners are when timed again apart from it.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "runtime/support/files.hpp"
#include "tuner/bench/rig.hpp"
#include "tuner/given_variant.hpp"

namespace kiln::bench {
namespace {

/// So that one tuning learns nothing from another.
class EmptyCache {
 public:
  std::vector<std::string> variables() const {
    return {"KILN_CACHE=" + (folder_.path() / "cache.db").string(), "KILN_SITE_CACHE=", "KILN_TUNE=off"};
  }

 private:
  TemporaryFolder folder_;
};

nlohmann::json tune_afresh(const Case& subject, const Options& options, int seed) {
  std::vector<std::string> arguments = subject.arguments();
  arguments.insert(arguments.end(), {"--seed", std::to_string(seed)});
  return tune_case(arguments, options, EmptyCache().variables());
}

std::vector<double> time_configs(const Case& subject, const Options& options,
                                 const std::vector<std::string>& configs) {
  Rig rig(subject, options);
  std::vector<std::function<void()>> contestants;
  // A config named twice runs once, or it would differ from itself by the noise.
  std::map<Config, std::size_t> contestant_of;
  std::vector<std::size_t> named;
  for (const std::string& config : configs) {
    const Variant variant = tuner::load_given_variant(rig.executor(), rig.workload().problem(), config);
    const auto [entry, is_new] = contestant_of.try_emplace(variant.selection.config, contestants.size());
    named.push_back(entry->second);
    if (!is_new) continue;
    contestants.emplace_back([&rig, variant] {
      rig.executor().force(&variant);
      rig.workload().call();
    });
    rig.verify(config, contestants.back());
  }
  const std::vector<double> measured = rig.time(contestants);
  std::vector<double> times(named.size());
  std::ranges::transform(named, times.begin(), [&](std::size_t contestant) { return measured[contestant]; });
  return times;
}

}  // namespace

std::vector<Row> measure_tuning_rate(const Case& subject, const Options& options) {
  const nlohmann::json report = tune_afresh(subject, options, 0);
  return {{.name = subject.name(),
           .kiln_us = report.at("search_seconds").get<double>() * 1e6 / report.at("tried").get<double>()}};
}

std::vector<Row> measure_repeatability(const Case& subject, const Options& options) {
  const std::string first = tune_afresh(subject, options, 1).at("config");
  const std::string second = tune_afresh(subject, options, 2).at("config");
  const std::vector<double> times = time_configs(subject, options, {first, second, "default"});
  return {{subject.name() + ", seed 1", "tuned", first, times[0], "default", times[2]},
          {subject.name() + ", seed 2", "tuned", second, times[1], "default", times[2]}};
}

std::vector<Row> measure_look_alike(const Case& subject, const Options& options) {
  const EmptyCache cache;
  std::vector<std::string> call = subject.arguments();
  call.insert(call.begin(), "run");
  run_kiln(call, options, cache.variables());
  const std::string from_look_alike = tune_case({"--seen"}, options, cache.variables()).at("config");
  const std::string from_matrix = tune_afresh(subject, options, 0).at("config");
  const std::vector<double> times = time_configs(subject, options, {from_look_alike, from_matrix});
  return {{subject.name(), "tuned", from_look_alike, times[0], "tuned on the matrix", times[1]}};
}

}  // namespace kiln::bench
