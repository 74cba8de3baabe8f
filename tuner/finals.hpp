#pragma once

#include "tuner/measure/referee.hpp"

namespace kiln::tuner {

struct Finalist {
  Config config;
  Estimate estimate;
};

/// Races the contenders, then the best few of them for longer. The `holders` of the title (the default, then
/// the config in use if that is another) run in both races. Returns the second race, the fastest first.
std::vector<Finalist> run_finals(Referee& referee, const std::vector<Config>& holders,
                                 std::vector<Config> contenders, Clock::time_point deadline);

/// The finalists that deserve the title, in order of preference, down to the default. A challenger must beat
/// the holder beyond the noise, and the config in use keeps the title unless the default is faster.
std::vector<Finalist> order_of_preference(const std::vector<Finalist>& finalists,
                                          const std::vector<Config>& holders);

}  // namespace kiln::tuner
