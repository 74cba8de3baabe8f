#include "runtime/engine/nearest.hpp"

#include <cmath>

namespace kiln {

NearestWinner::NearestWinner(const Space& space, cache::Subject subject)
    : space_(space),
      subject_(std::move(subject)),
      own_bound_(std::nextafter(space.operation().reach(), INFINITY)),
      other_bound_(own_bound_) {}

void NearestWinner::search(const cache::Store& store) {
  search_model(store, subject_.compute_units);
  if (is_from_own_model_) return;
  for (const int compute_units : store.models(subject_.operation, subject_.architecture))
    if (compute_units != subject_.compute_units) search_model(store, compute_units);
}

void NearestWinner::search_model(const cache::Store& store, int compute_units) {
  cache::Subject cursor = subject_;
  cursor.compute_units = compute_units;
  double& bound = compute_units == subject_.compute_units ? own_bound_ : other_bound_;
  // Those that follow the problem's own place share the most with it, and so narrow the bound early.
  walk(store, cursor, std::nullopt, bound);
  cursor.problem.clear();
  walk(store, cursor, subject_.problem, bound);
}

void NearestWinner::walk(const cache::Store& store, cache::Subject cursor,
                         std::optional<std::string_view> end, double& bound) {
  while (const auto winner = store.next_winner(cursor)) {
    const auto& [problem, config_text] = *winner;
    // A damaged file may go backwards.
    if (problem < cursor.problem || (end && problem >= *end)) return;
    const auto [distance, length] = space_.operation().approach(space_.problem(), problem, bound);
    if (std::optional<Config> config = distance < bound ? space_.admit(config_text) : std::nullopt) {
      config_ = std::move(config);
      bound = distance;
      is_from_own_model_ = cursor.compute_units == subject_.compute_units;
    }
    // These come just before and just after a space.
    cursor.problem = length == std::string_view::npos ? problem + '\x1f' : problem.substr(0, length) + '!';
  }
}

}  // namespace kiln
