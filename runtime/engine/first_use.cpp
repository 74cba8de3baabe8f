#include "runtime/engine/first_use.hpp"

#include <mutex>
#include <set>

#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/immortal.hpp"
#include "runtime/support/process.hpp"

namespace kiln {
namespace {

constexpr const char* budget = "3s";
/// Beyond the budget, for starting a second context and making operands.
constexpr Seconds time_limit{15};

void run_tuner(const cache::Subject& subject, const DeviceInfo& device, const Settings& settings) {
  if (settings.cache.empty()) fail(kiln_status_invalid_value, "there is no cache to hold the winner");
  const Ending ending =
      Process({command_file(), "tune", subject.operation, "--seen", "--only", subject.problem, "--budget",
               budget, "--device", std::to_string(device.ordinal), "--quiet"},
              Process::Group::shared, {"KILN_BACKEND=" + device.backend})
          .finish(after(time_limit));
  if (!ending.succeeded)
    fail(kiln_status_internal_error, "the tuner {}: {}", ending.description, ending.output);
}

}  // namespace

bool tune_on_first_use(const cache::Subject& subject, const DeviceInfo& device, const Settings& settings) {
  static std::mutex one_tuner;
  static auto& tried = immortal<std::set<std::string>>();
  const std::scoped_lock lock(one_tuner);
  if (!tried
           .insert(fmt::format("{} {} {} {} {}", settings.cache.string(), subject.architecture,
                               subject.compute_units, subject.operation, subject.problem))
           .second)
    return false;
  try {
    run_tuner(subject, device, settings);
    return true;
  } catch (const Error& error) {
    settings.warn_once(fmt::format("not tuning {} on first use: {}", subject.operation, error.what()));
    return false;
  }
}

}  // namespace kiln
