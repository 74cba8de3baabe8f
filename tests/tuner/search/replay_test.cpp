#include <fmt/core.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <deque>
#include <filesystem>
#include <fstream>
#include <limits>
#include <sstream>
#include <string>
#include <tuple>

#include "tuner/search/search.hpp"

namespace kiln::tuner {
namespace {

constexpr std::array gpus{"A100", "A4000", "MI250X", "W7800"};
constexpr int seed_count = 20;
constexpr double never = std::numeric_limits<double>::infinity();

std::filesystem::path data_folder() { return std::filesystem::path(KILN_DATA_DIR) / "search"; }

Evidence read_timings(const std::string& kernel, const std::string& gpu) {
  std::ifstream file(data_folder() / (kernel + "-" + gpu + ".csv"));
  Evidence timings;
  std::string line;
  std::getline(file, line);
  while (std::getline(file, line)) {
    Timing& timing = timings.emplace_back();
    const std::size_t time_start = line.rfind(',') + 1;
    std::istringstream values(line.substr(0, time_start));
    for (std::string value; std::getline(values, value, ',');) timing.point.push_back(std::stoi(value));
    if (time_start < line.size()) timing.time = std::stod(line.substr(time_start));
  }
  return timings;
}

/// The optimum's time over the best time found, averaged over the seeds.
struct Quality {
  double at_25 = 0;
  double at_100 = 0;
};

Quality replay(const Evidence& truth, std::span<const Evidence> evidence, std::size_t outstanding) {
  std::vector<Point> candidates;
  double optimum = never;
  for (const auto& [point, time] : truth) {
    candidates.push_back(point);
    optimum = std::min(optimum, time.value_or(never));
  }
  // --gtest_random_seed=N replays the seeds from N on.
  const auto first_seed = static_cast<std::uint64_t>(GTEST_FLAG_GET(random_seed));
  Quality quality;
  for (std::uint64_t seed = first_seed; seed < first_seed + seed_count; ++seed) {
    Search search(candidates, evidence, seed);
    std::deque<std::size_t> queue;
    double best = never;
    for (int evaluations = 1; evaluations <= 100; ++evaluations) {
      while (queue.size() < outstanding) queue.push_back(search.propose().value_or(truth.size()));
      const std::optional<double> time = truth.at(queue.front()).time;
      search.report(queue.front(), time);
      queue.pop_front();
      best = std::min(best, time.value_or(never));
      if (evaluations == 25) quality.at_25 += optimum / best / seed_count;
    }
    quality.at_100 += optimum / best / seed_count;
  }
  return quality;
}

enum class Given { nothing, other_gpus };

/// Prints one row of the table, checks the bar that holds for every GPU and returns the mean over them.
Quality replay_on_each_gpu(const std::string& kernel, Given given, std::size_t outstanding) {
  std::vector<Evidence> tables;
  tables.reserve(gpus.size());
  for (const char* gpu : gpus) tables.push_back(read_timings(kernel, gpu));
  std::string row = fmt::format("{:12} | evidence {:10} | outstanding {:2} | at 25 / 100:", kernel,
                                given == Given::nothing ? "none" : "other GPUs", outstanding);
  Quality mean;
  for (std::size_t target = 0; target < gpus.size(); ++target) {
    std::vector<Evidence> evidence;
    for (std::size_t other = 0; other < gpus.size(); ++other)
      if (given == Given::other_gpus && other != target) evidence.push_back(tables[other]);
    const Quality quality = replay(tables[target], evidence, outstanding);
    EXPECT_GE(quality.at_100, 0.80) << gpus[target];
    row += fmt::format(" {} {:.3f} / {:.3f} |", gpus[target], quality.at_25, quality.at_100);
    mean.at_25 += quality.at_25 / gpus.size();
    mean.at_100 += quality.at_100 / gpus.size();
  }
  fmt::print("{} mean {:.3f} / {:.3f}\n", row, mean.at_25, mean.at_100);
  return mean;
}

class SearchReplay : public testing::TestWithParam<std::tuple<std::string, std::size_t>> {
 protected:
  void SetUp() override {
    if (!std::filesystem::is_directory(data_folder())) GTEST_SKIP() << data_folder() << " is absent";
  }

  static Quality replay_given(Given given) {
    const auto& [kernel, outstanding] = GetParam();
    return replay_on_each_gpu(kernel, given, outstanding);
  }
};

TEST_P(SearchReplay, NearsTheOptimumIn25WithEvidence) {
  EXPECT_GE(replay_given(Given::other_gpus).at_25, 0.90);
}

TEST_P(SearchReplay, NearsTheOptimumIn100WithoutEvidence) {
  EXPECT_GE(replay_given(Given::nothing).at_100, 0.85);
}

INSTANTIATE_TEST_SUITE_P(, SearchReplay,
                         testing::Values(std::tuple("convolution", 1), std::tuple("convolution", 16),
                                         std::tuple("dedispersion", 1)),
                         [](const auto& row) {
                           return fmt::format("{}_{}", std::get<0>(row.param), std::get<1>(row.param));
                         });

}  // namespace
}  // namespace kiln::tuner
