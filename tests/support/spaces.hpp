#pragma once

#include <gtest/gtest.h>

#include <set>

#include "runtime/engine/space.hpp"
#include "tuner/random.hpp"

namespace kiln::test {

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

}  // namespace kiln::test
