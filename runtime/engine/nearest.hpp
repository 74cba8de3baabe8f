#pragma once

#include "cache/store.hpp"
#include "runtime/engine/space.hpp"

namespace kiln {

/// Finds the legal winner of the closest problem within the operation's reach: on the model itself if there
/// is one, else on its architecture. Problems sorted as text form a tree with a level for each trait, so a
/// search skips each branch that is already too far, and reads few of many winners.
class NearestWinner {
 public:
  NearestWinner(const Space& space, cache::Subject subject);

  void search(const cache::Store& store);
  const std::optional<Config>& config() const { return config_; }

 private:
  void search_model(const cache::Store& store, int compute_units);
  /// From `cursor` to `end`, or with none to the model's last winner.
  void walk(const cache::Store& store, cache::Subject cursor, std::optional<std::string_view> end,
            double& bound);

  const Space& space_;
  cache::Subject subject_;
  /// What a winner of this model, or of another, must be closer than.
  double own_bound_;
  double other_bound_;
  bool is_from_own_model_ = false;
  std::optional<Config> config_;
};

}  // namespace kiln
