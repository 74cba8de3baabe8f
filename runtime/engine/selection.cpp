#include "runtime/engine/selection.hpp"

#include <fmt/format.h>

#include "runtime/engine/nearest.hpp"

namespace kiln {
namespace {

std::optional<Selection> own_winner(const Space& space, const cache::Subject& subject, const Caches& caches) {
  std::optional<Selection> selection;
  caches.search([&](const cache::Store& store, Caches::Layer layer) {
    const std::optional<cache::Winner> winner = store.winner(subject);
    if (std::optional<Config> config = winner ? space.admit(winner->config) : std::nullopt)
      selection = {*std::move(config),
                   layer == Caches::Layer::site ? ConfigSource::site : ConfigSource::tuned};
    if (winner && !selection)
      caches.settings().warn_once(
          fmt::format("passing over a winner of {} in {}, as it is not legal; `kiln tune {}` replaces it",
                      subject.operation, store.file().string(), subject.operation));
    return selection.has_value();
  });
  return selection;
}

}  // namespace

const char* name_of(ConfigSource source) {
  constexpr const char* names[] = {"tuned", "site", "nearest", "default", "given"};
  return names[static_cast<int>(source)];
}

Selection select_config(const Problem& problem, const DeviceInfo& device, const Caches& caches) {
  const Space space(problem, device.architecture);
  const cache::Subject subject = subject_of(problem, device);
  if (auto own = own_winner(space, subject, caches)) return *std::move(own);
  NearestWinner nearest(space, subject);
  caches.search([&](const cache::Store& store, Caches::Layer /*layer*/) {
    nearest.search(store);
    return false;
  });
  if (const std::optional<Config>& config = nearest.config()) return {*config, ConfigSource::nearest};
  return {space.default_config(), ConfigSource::default_rule};
}

}  // namespace kiln
