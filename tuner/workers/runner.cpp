#include "tuner/workers/runner.hpp"

#include <mutex>

#include "runtime/support/error.hpp"
#include "tuner/workers/messages.hpp"

namespace kiln::tuner {
namespace {

using nlohmann::json;

/// For work whose usual length is not known yet.
constexpr Seconds generous_limit{1800};
constexpr Seconds least_limit{2};
/// A variant this many times slower than the first one counts as hung.
constexpr double limit_factor = 30;
/// Each holds device memory, or on the emulator a file descriptor.
constexpr std::size_t most_loaded = 128;

}  // namespace

Runner::Runner(const DeviceInfo& device)
    : worker_("run", {"KILN_TUNE=off", "KILN_LOG=off", "KILN_BACKEND=" + device.backend}),
      ordinal_(device.ordinal),
      turns_(device) {}

json Runner::open_in_worker() {
  loaded_.clear();
  try {
    return worker_.ask(
        {{"do", "open"}, {"device", ordinal_}, {"operation", operation_}, {"request", request_}},
        generous_limit);
  } catch (const WorkerLost& lost) {
    fail(kiln_status_internal_error,
         "while making the operands and running any reference on them, the runner {}", lost.what());
  } catch (const Error&) {
    worker_.stop();
    throw;
  }
}

Runner::Opened Runner::open(const WorkloadFamily& family, const Request& request) {
  operation_ = family.operation().command_word();
  request_ = request;
  time_limit_.reset();
  const json opened = open_in_worker();
  return {{&family.operation(), opened.at("traits")}, opened.at("label")};
}

void Runner::add(const Problem& problem, const Config& config, std::vector<cache::Code> code) {
  variants_.insert_or_assign(config, Compiled{problem, std::move(code)});
}

void Runner::forget_variants() {
  variants_.clear();
  suspects_.clear();
}

json Runner::attempt(const Config& config, json question, Seconds time_limit) {
  if (!worker_.is_running()) open_in_worker();
  question["config"] = config;
  if (loaded_.size() >= most_loaded && !loaded_.contains(config)) {
    loaded_.clear();
    question["unload"] = true;
  }
  if (loaded_.insert(config).second) {
    question["traits"] = variants_.at(config).problem.traits;
    question["code"] = code(config);
  }
  try {
    const std::scoped_lock turn(turns_);
    return worker_.ask(question, time_limit);
  } catch (const WorkerLost& lost) {
    throw TrialFailed(config, {lost.timed_out() ? outcome::hang : outcome::fault, lost.what()});
  } catch (const Error& error) {
    // After a fault on the GPU, every later call in that process fails too.
    worker_.stop();
    if (error.status() == kiln_status_memory_error) throw;
    throw TrialFailed(config, {outcome::fault, error.what()});
  }
}

json Runner::trial(const Config& config, const json& question, Seconds time_limit) {
  try {
    return attempt(config, question, time_limit);
  } catch (const TrialFailed&) {
    if (!suspects_.insert(config).second) throw;
    return attempt(config, question, time_limit);
  }
}

void Runner::check(const Config& config, Scrutiny scrutiny) {
  const Clock::time_point start = Clock::now();
  const json question{{"do", "check"},
                      {"coverage", scrutiny == Scrutiny::ends_of_outputs ? Coverage::ends : Coverage::whole}};
  json failure = trial(config, question, time_limit_.value_or(generous_limit));
  if (!time_limit_) time_limit_ = least_limit + limit_factor * since(start);
  if (failure.is_null() && scrutiny != Scrutiny::inputs_too) return;
  const auto damage = [&] { return trial(config, {{"do", "check inputs"}}, generous_limit); };
  if (!damage().is_null()) {
    // An earlier variant may have done it, so this one gets another try on fresh operands.
    open_in_worker();
    failure = trial(config, question, time_limit_.value());
    if (json own_damage = damage(); !own_damage.is_null()) {
      failure = std::move(own_damage);
      open_in_worker();
    }
  }
  if (!failure.is_null()) throw TrialFailed(config, failure);
}

double Runner::time(const Config& config) {
  return trial(config, {{"do", "time"}}, time_limit_.value_or(generous_limit));
}

}  // namespace kiln::tuner
