#pragma once

#include "runtime/engine/operation.hpp"

namespace kiln {

/// The problems within the operation's reach of one problem, in the order of their texts.
class Neighbourhood {
 public:
  struct Neighbour {
    std::string text;
    double distance = 0;
  };

  explicit Neighbourhood(const Problem& centre);

  /// The first that is closer than `bound`, and whose text does not come before `start`.
  std::optional<Neighbour> first_from(std::string_view start, double bound) const;

 private:
  bool complete(std::size_t trait, std::string_view start, double bound, Neighbour& partial) const;

  /// For each trait, its values as they stand in a problem's text, sorted.
  std::vector<std::vector<Neighbour>> fields_;
};

}  // namespace kiln
