#include "runtime/engine/first_use.hpp"

#include <mutex>
#include <set>

#include "runtime/engine/background.hpp"
#include "runtime/engine/caches.hpp"
#include "runtime/engine/operation.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/immortal.hpp"

namespace kiln {
namespace {

constexpr const char* budget = "3s";

bool is_slow_to_tune(const cache::Subject& subject, const Caches& caches) {
  bool is_slow = false;
  caches.search([&](const cache::Store& store, Caches::Layer /*layer*/) {
    return is_slow = store.sighting(subject).value_or(cache::Sighting()).is_slow_to_tune;
  });
  return is_slow;
}

void run_tuner(const Operation& operation, const cache::Subject& subject, const DeviceInfo& device,
               Settings settings, Seconds time_limit) {
  if (settings.cache.empty()) fail(kiln_status_invalid_value, "there is no cache to hold the winner");
  // The tuner reads the call's sizes from the cache.
  finish_background_work();
  const Caches caches(settings);
  if (!is_slow_to_tune(subject, caches)) {
    settings.backend = device.backend;
    const Clock::time_point deadline = after(time_limit);
    const Ending ending =
        Process({command_file(), "tune", operation.command_word(), "--problem", subject.problem, "--budget",
                 budget, "--device", std::to_string(device.ordinal), "--quiet"},
                Process::Group::shared, settings.as_variables())
            .finish(deadline);
    if (ending.succeeded) return;
    if (Clock::now() < deadline) fail(kiln_status_internal_error, "the tuner {}", ending.summary());
    caches.update([&](cache::Store& store) { store.mark_slow_to_tune(subject); });
  }
  fail(kiln_status_internal_error, "it takes too long; `kiln tune --seen` will do it");
}

}  // namespace

bool tune_on_first_use(const Problem& problem, const DeviceInfo& device, const Settings& settings,
                       Seconds time_limit) {
  const cache::Subject subject = subject_of(problem, device);
  static std::mutex one_tuner;
  static auto& tried = immortal<std::set<std::string>>();
  const std::scoped_lock lock(one_tuner);
  if (!tried
           .insert(fmt::format("{} {} {} {} {}", settings.cache.string(), subject.architecture,
                               subject.compute_units, subject.operation, subject.problem))
           .second)
    return false;
  try {
    run_tuner(*problem.operation, subject, device, settings, time_limit);
    return true;
  } catch (const Error& error) {
    settings.warn_once(fmt::format("not tuning {} on first use: {}", subject.operation, error.what()));
    return false;
  }
}

}  // namespace kiln
