#include "tuner/measure/referee.hpp"

#include "tests/support/sandbox.hpp"
#include "tuner/finals.hpp"

namespace kiln::test {
namespace {

using tuner::Referee;

/// A config {t} takes t, with 1% of jitter. Bursts, in which the slowest variant suffers least, come and go.
class FakeGpu {
 public:
  FakeGpu(std::uint64_t seed, double burst_chance) : random_(seed), burst_chance_(burst_chance) {}

  tuner::Stopwatch stopwatch() {
    return [this](const Config& config) {
      ++runs[config];
      if (burst_left_ == 0 && uniform() < burst_chance_) burst_left_ = 1 + static_cast<int>(60 * uniform());
      const double time = config[0] * std::normal_distribution(1.0, 0.01)(random_);
      if (burst_left_ == 0) return time;
      --burst_left_;
      return time + (1 + uniform()) * 1e6 / config[0];
    };
  }

  std::map<Config, int> runs;

 private:
  double uniform() { return std::uniform_real_distribution()(random_); }

  std::mt19937_64 random_;
  double burst_chance_;
  int burst_left_ = 0;
};

Config choose(Referee& referee, const std::vector<Config>& holders, const std::vector<Config>& contenders) {
  return tuner::order_of_preference(tuner::run_finals(referee, holders, contenders, Clock::time_point::max()),
                                    holders)
      .front()
      .config;
}

TEST(Referee, PicksTheTrueBestThroughBurstsOfNoise) {
  const Config fallback{1300};
  for (std::uint64_t seed = 0; seed < 50; ++seed) {
    FakeGpu gpu(seed, 0.03);
    Referee referee(gpu.stopwatch(), fallback, seed);
    std::multimap<double, Config> screened;
    for (int i = 0; i < 100; ++i) {
      const Config variant{1000 + (i * 37 + static_cast<int>(seed)) % 100 * 15};
      screened.emplace(
          referee.screen(variant, screened.empty() ? referee.control_time() : screened.begin()->first),
          variant);
    }
    std::vector<Config> contenders;
    for (const auto& [time, variant] : screened)
      if (contenders.size() < 16) contenders.push_back(variant);
    EXPECT_EQ(choose(referee, {fallback}, contenders), Config{1000}) << "seed " << seed;
  }
}

TEST(Referee, DropsAClearLoserAfterAFewRuns) {
  FakeGpu gpu(0, 0);
  Referee referee(gpu.stopwatch(), {1300}, 0);
  EXPECT_NEAR(referee.screen({2000}, 1000), 2000, 60);
  EXPECT_NEAR(referee.screen({1020}, 1000), 1020, 20);
  EXPECT_EQ(gpu.runs[{2000}], 3);
  EXPECT_EQ(gpu.runs[{1020}], 9);
}

TEST(Referee, FinishesWhenTheGpuStaysSlow) {
  int runs = 0;
  Referee referee([&](const Config& config) { return config[0] * (++runs > 200 ? 3.0 : 1.0); }, {1300}, 0);
  EXPECT_EQ(choose(referee, {{1300}}, {{1100}, {1000}}), Config{1000});
}

TEST(Referee, FinishesWhenAVariantAlwaysSlowsTheRunAfterIt) {
  bool is_throttled = false;
  Referee referee(
      [&](const Config& config) {
        return config[0] * (std::exchange(is_throttled, config[0] == 2000) ? 2.0 : 1.0);
      },
      {1000}, 0);
  EXPECT_GT(referee.screen({2000}, 1000), 0);
}

TEST(Finals, AHolderIsReplacedOnlyByAGainBeyondTheNoise) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    FakeGpu gpu(seed, 0);
    Referee referee(gpu.stopwatch(), {1300}, seed);
    EXPECT_EQ(choose(referee, {{1300}}, {{1299}, {1301}}), Config{1300});
    EXPECT_EQ(choose(referee, {{1300}, {1000}}, {{999}}), Config{1000});
    EXPECT_EQ(choose(referee, {{1300}, {1000}}, {{980}}), Config{980});
    EXPECT_EQ(choose(referee, {{1300}, {1400}}, {{1500}}), Config{1300});
  }
}

TEST(Finals, NoisyTimesNeedALargerGain) {
  const std::vector<Config> holders{{100}};
  EXPECT_EQ(tuner::order_of_preference({{{95}, {95, 0.001}}, {{100}, {100, 0.001}}}, holders).size(), 2U);
  EXPECT_EQ(tuner::order_of_preference({{{95}, {95, 0.03}}, {{100}, {100, 0.03}}}, holders).size(), 1U);
}

}  // namespace
}  // namespace kiln::test
