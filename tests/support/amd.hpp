// What the tests of AMD's targets share.
#pragma once

#include <set>

#include "runtime/engine/space.hpp"
#include "tests/support/sandbox.hpp"
#include "tuner/random.hpp"
#include "tuner/workers/compile_pool.hpp"

namespace kiln::test {

/// One that KILN_HIPRTC names has to know every target.
inline bool has_hiprtc_for(const Architecture& target) {
  if (!Settings::from_environment().worker_hiprtc.empty()) return true;
  const std::optional<Compiler> compiler = Compiler::find(target);
  return compiler && !error_of([&] {
                        compiler->compile({"empty", "extern \"C\" __global__ void empty() {}", {}});
                      }).contains("does not know");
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

#define KILN_SKIP_WITHOUT_HIPRTC_FOR(target) \
  if (!kiln::test::has_hiprtc_for(target))   \
  GTEST_SKIP() << "no hipRTC here knows " << (target).name << "; scripts/test-amd gets one"
