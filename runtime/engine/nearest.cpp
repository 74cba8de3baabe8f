#include "runtime/engine/nearest.hpp"

#include <algorithm>
#include <cmath>

namespace kiln {

NearestWinner::NearestWinner(const Space& space, cache::Subject subject, int most_reads)
    : space_(space),
      subject_(std::move(subject)),
      most_reads_(most_reads),
      own_bound_(std::nextafter(space.operation().reach(), INFINITY)),
      other_bound_(own_bound_) {}

void NearestWinner::search(const cache::Store& store) {
  reads_ = 0;
  const std::vector<int> models = store.models(subject_.operation, subject_.architecture);
  if (std::ranges::contains(models, subject_.compute_units)) search_model(store, subject_.compute_units);
  for (const int compute_units : models)
    if (!is_from_own_model_ && compute_units != subject_.compute_units) search_model(store, compute_units);
}

/// Outwards from the problem's own place, through those that share ever fewer of its first traits. The
/// likeliest thus come first, and narrow the bound for the rest.
void NearestWinner::search_model(const cache::Store& store, int compute_units) {
  std::string start = subject_.problem;
  std::string end = start;
  while (!start.empty() && reads_ < most_reads_) {
    const std::string shared = start.substr(0, start.rfind(' ', start.size() - 2) + 1);
    walk(store, compute_units, end, shared + '\xff');
    walk(store, compute_units, shared, start);
    start = shared;
    end = shared + '\xff';
  }
}

void NearestWinner::walk(const cache::Store& store, int compute_units, std::string_view start,
                         std::string_view end) {
  const Neighbourhood& neighbourhood =
      neighbourhood_ ? *neighbourhood_ : neighbourhood_.emplace(space_.problem());
  const bool is_own_model = compute_units == subject_.compute_units;
  double& bound = is_own_model ? own_bound_ : other_bound_;
  std::optional<Neighbourhood::Neighbour> close = neighbourhood.first_from(start, bound);
  for (; close && close->text < end && reads_ < most_reads_; ++reads_) {
    const auto winner =
        store.next_winner({subject_.architecture, compute_units, subject_.operation, close->text});
    if (!winner || winner->first >= end) return;
    const auto& [problem, config_text] = *winner;
    close = neighbourhood.first_from(problem, bound);
    if (!close || close->text != problem) continue;
    if (std::optional<Config> config = space_.admit(config_text)) {
      config_ = std::move(config);
      bound = close->distance;
      is_from_own_model_ = is_own_model;
    }
    close = neighbourhood.first_from(problem + ' ', bound);
  }
}

}  // namespace kiln
