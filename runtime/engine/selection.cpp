#include "runtime/engine/selection.hpp"

#include <limits>

#include "runtime/engine/space.hpp"

namespace kiln {
namespace {

std::optional<Selection> own_winner(const Space& space, const cache::Subject& subject, const Caches& caches) {
  std::optional<Selection> selection;
  caches.search([&](const cache::Store& store, Caches::Layer layer) {
    const std::optional<cache::Winner> winner = store.winner(subject);
    if (std::optional<Config> config = winner ? space.admit(winner->config) : std::nullopt)
      selection = {*std::move(config),
                   layer == Caches::Layer::user ? ConfigSource::tuned : ConfigSource::site};
    return selection.has_value();
  });
  return selection;
}

std::optional<Selection> nearest_winner(const Space& space, const cache::Subject& subject,
                                        const Caches& caches) {
  std::optional<Selection> selection;
  std::pair<bool, double> closest{true, std::numeric_limits<double>::infinity()};
  caches.search([&](const cache::Store& store, Caches::Layer /*layer*/) {
    for (const cache::Winner& winner : store.winners(subject.operation, subject.architecture)) {
      const std::optional<Problem> tuned = space.operation().parse_problem(winner.subject.problem);
      if (!tuned) continue;
      const std::pair remoteness{winner.subject.compute_units != subject.compute_units,
                                 space.operation().distance(space.problem(), *tuned)};
      if (remoteness >= closest || remoteness.second > space.operation().reach()) continue;
      if (std::optional<Config> config = space.admit(winner.config)) {
        selection = {*std::move(config), ConfigSource::nearest};
        closest = remoteness;
      }
    }
    return false;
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
  if (auto nearest = nearest_winner(space, subject, caches)) return *std::move(nearest);
  return {space.default_config(), ConfigSource::default_rule};
}

}  // namespace kiln
