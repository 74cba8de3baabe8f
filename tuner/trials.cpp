#include "tuner/trials.hpp"

namespace kiln::tuner {
namespace {

constexpr double disturbed_factor = 1.5;

}  // namespace

Trials::Trials(const Space& space, cache::Subject subject, std::string input, const WritableCache& cache,
               CompilePool& pool, Runner& runner)
    : space_(space),
      subject_(std::move(subject)),
      input_(std::move(input)),
      cache_(cache),
      pool_(pool),
      runner_(runner) {}

std::string Trials::build_of(const Config& config) const {
  return pool_.compiler().build_of(space_.kernels(config));
}

void Trials::resume() {
  std::vector<cache::Measurement> stored;
  cache_.use([&](const cache::Store& store) { stored = store.measurements(subject_); });
  for (const cache::Measurement& earlier : stored) {
    const std::optional<Config> config =
        earlier.input == input_ ? space_.admit(earlier.config) : std::nullopt;
    if (!config || earlier.build != build_of(*config)) continue;
    // A compile is tried again, since a full disk fails it as well as a bad variant does.
    if (earlier.time_us && *earlier.time_us > 0) {
      times_[*config] = *earlier.time_us;
    } else if (earlier.outcome != outcome::compile_error) {
      failures_[*config] = {earlier.outcome, earlier.reason};
    }
  }
}

CompilePool::Result Trials::start_compile(const Config& config) {
  return pool_.submit(space_.kernels(config));
}

void Trials::finish_compile(const Config& config, CompilePool::Result result) {
  try {
    runner_.add(space_.problem(), config, result.get());
  } catch (const Error& error) {
    if (error.status() != kiln_status_compile_error) throw;
    throw TrialFailed(config, {outcome::compile_error, error.what()});
  }
}

void Trials::store(const Config& config, const Failure& result, std::optional<double> time) {
  const cache::Measurement measurement{
      subject_,      input_, space_.operation().to_text(config), build_of(config), result.outcome,
      result.reason, time};
  cache_.update([&](cache::Store& store) { store.put(measurement); });
}

bool Trials::forget_if_disturbed(double default_time) {
  const auto then = times_.find(space_.default_config());
  if (then == times_.end() || then->second < disturbed_factor * default_time) return false;
  cache_.update([&](cache::Store& store) { store.erase_times(subject_, input_); });
  times_.clear();
  return true;
}

void Trials::record(const Config& config, double time) {
  store(config, {outcome::ok, ""}, time);
  times_[config] = time;
  failures_.erase(config);
}

void Trials::record(const TrialFailed& failed) {
  store(failed.config, failed.failure, std::nullopt);
  failures_[failed.config] = failed.failure;
  times_.erase(failed.config);
}

bool Trials::survives(const std::function<void()>& step) {
  try {
    step();
    return true;
  } catch (const TrialFailed& failed) {
    if (failed.config == space_.default_config()) throw;
    record(failed);
    return false;
  }
}

std::vector<Config> Trials::fastest(std::size_t count) const {
  std::multimap<double, Config> by_time;
  for (const auto& [config, time] : times_) by_time.emplace(time, config);
  std::vector<Config> configs;
  for (const auto& [time, config] : by_time)
    if (configs.size() < count) configs.push_back(config);
  return configs;
}

}  // namespace kiln::tuner
