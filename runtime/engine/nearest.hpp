#pragma once

#include "cache/store.hpp"
#include "runtime/engine/neighbourhood.hpp"
#include "runtime/engine/space.hpp"

namespace kiln {

/// Finds the legal winner of the closest problem within the operation's reach: on the model itself if there
/// is one, else on its architecture. Winners and close problems are both sorted by text, so each list can
/// leap to where the other has got to, and few of many winners are read.
class NearestWinner {
 public:
  /// After reading so many winners of a store it settles for the closest so far, which keeps a first call
  /// quick.
  NearestWinner(const Space& space, cache::Subject subject, int most_reads = 12);

  void search(const cache::Store& store);
  const std::optional<Config>& config() const { return config_; }

 private:
  void search_model(const cache::Store& store, int compute_units);
  /// Over the problems from `start` to before `end`.
  void walk(const cache::Store& store, int compute_units, std::string_view start, std::string_view end);

  const Space& space_;
  cache::Subject subject_;
  /// Made once there are winners to search.
  std::optional<Neighbourhood> neighbourhood_;
  int most_reads_;
  int reads_ = 0;
  /// What a winner of this model, or of another, must be closer than.
  double own_bound_;
  double other_bound_;
  bool is_from_own_model_ = false;
  std::optional<Config> config_;
};

}  // namespace kiln
