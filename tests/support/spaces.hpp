#pragma once

#include <gtest/gtest.h>

#include <set>

#include "runtime/engine/space.hpp"
#include "tuner/random.hpp"

namespace kiln::test {

/// From 1 to 2^`bits`, with each magnitude as likely as another.
inline std::int64_t random_size(tuner::Random& random, std::int64_t bits) {
  return 1 + random.below(std::int64_t{1} << random.below(bits + 1));
}

/// `draw` makes a problem from a `tuner::Random`.
inline void expect_legal_defaults(auto draw) {
  tuner::Random random(1);
  for (const char* target :
       {"sm_90", "sm_89", "sm_75", "gfx906", "gfx90a", "gfx942", "gfx1030", "gfx1103", "emu64"}) {
    const Architecture architecture = architecture_named(target);
    for (int i = 0; i < 20'000; ++i) {
      const Space space(draw(random), architecture);
      ASSERT_TRUE(space.admit(space.operation().to_text(space.default_config())))
          << target << ": " << space.operation().to_text(space.problem());
    }
  }
}

/// For an operation that rules configs out before all their tunables are chosen.
inline void expect_every_legal_config_to_be_listed(const Problem& problem) {
  const Architecture architecture = architecture_named("sm_90");
  const std::vector<Config> configs = Space(problem, architecture).configs();
  const std::set<Config> listed(configs.begin(), configs.end());
  tuner::Random random(1);
  std::size_t legal = 0;
  for (int draw = 0; draw < 200'000; ++draw) {
    Config config;
    for (const Tunable& tunable : problem.operation->tunables())
      config.push_back(tunable.values.begin()[random.below(std::ssize(tunable.values))]);
    ASSERT_EQ(problem.operation->allows(problem, architecture, config), listed.contains(config));
    legal += listed.count(config);
  }
  EXPECT_GT(legal, 50U);
}

/// The default, and drawn configs until each legal value of the tunables that choose an algorithm is among
/// them.
inline std::vector<Config> one_of_each_algorithm(const Space& space, tuner::Random& random) {
  const std::set<std::string> choosing{"matrix", "pack", "stages", "keep_row", "exchange"};
  std::vector<Config> legal = space.configs();
  std::vector<Config> chosen;
  std::set<std::pair<std::size_t, int>> covered;
  const auto consider = [&](const Config& config) {
    const std::size_t before = covered.size();
    for (std::size_t i = 0; i < config.size(); ++i)
      if (choosing.contains(space.operation().tunables()[i].name)) covered.emplace(i, config[i]);
    if (chosen.empty() || covered.size() > before) chosen.push_back(config);
  };
  consider(space.default_config());
  for (; !legal.empty(); legal.pop_back()) {
    std::swap(legal.begin()[random.below(std::ssize(legal))], legal.back());
    consider(legal.back());
  }
  return chosen;
}

}  // namespace kiln::test
