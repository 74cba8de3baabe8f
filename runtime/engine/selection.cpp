#include "runtime/engine/selection.hpp"

#include <fmt/format.h>

#include "runtime/engine/nearest.hpp"

namespace kiln {
namespace {

std::optional<Config> own_winner(const Space& space, const cache::Subject& subject, const cache::Store& store,
                                 const Settings& settings) {
  const auto winner = store.next_winner(subject);
  if (!winner || winner->first != subject.problem) return std::nullopt;
  std::optional<Config> config = space.admit(winner->second);
  if (!config)
    settings.warn_once(
        fmt::format("passing over a winner of {} in {}, as it is not legal; `kiln tune {}` replaces it",
                    subject.operation, store.file().string(), subject.operation));
  return config;
}

}  // namespace

const char* name_of(ConfigSource source) {
  constexpr const char* names[] = {"tuned", "site", "nearest", "default", "given"};
  return names[static_cast<int>(source)];
}

Selection select_config(const Problem& problem, const DeviceInfo& device, const Caches& caches) {
  const Space space(problem, device.architecture);
  const cache::Subject subject = subject_of(problem, device);
  std::optional<Selection> own;
  NearestWinner nearest(space, subject);
  caches.search([&](const cache::Store& store, Caches::Layer layer) {
    if (std::optional<Config> config = own_winner(space, subject, store, caches.settings())) {
      own = {*std::move(config), layer == Caches::Layer::site ? ConfigSource::site : ConfigSource::tuned};
    } else {
      nearest.search(store);
    }
    return own.has_value();
  });
  if (own) return *std::move(own);
  if (const std::optional<Config>& config = nearest.config()) return {*config, ConfigSource::nearest};
  return {space.default_config(), ConfigSource::default_rule};
}

}  // namespace kiln
