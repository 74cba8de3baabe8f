#include "tuner/search/search.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <stdexcept>

namespace kiln::tuner {
namespace {

using Order = std::vector<std::size_t>;
using Measure = std::function<std::optional<double>(const Point&)>;

/// Every combination of 1, 2, 4 and 8.
std::vector<Point> grid(int tunables) {
  std::vector<Point> points(std::size_t{1} << (2 * tunables));
  for (std::size_t i = 0; i < points.size(); ++i)
    for (int t = 0; t < tunables; ++t) points[i].push_back(1 << ((i >> (2 * t)) & 3));
  return points;
}

Point optimum() { return {2, 4, 2, 8, 4, 2}; }

/// Slower with each doubling away from the optimum, give or take 2%, and failing in one corner.
std::optional<double> bowl(const Point& point) {
  if (point[0] * point[1] > 16) return std::nullopt;
  const Point best = optimum();
  double time = 1;
  double phase = 0;
  for (std::size_t t = 0; t < point.size(); ++t) {
    time *= 1 + 0.2 * std::abs(std::log2(point[t]) - std::log2(best[t]));
    phase = phase * 9 + point[t];
  }
  return time * (1 + 0.02 * std::sin(phase));
}

/// The order of the proposals, when reports lag `outstanding` behind them.
Order run(Search& search, const std::vector<Point>& candidates, std::size_t limit,
          std::size_t outstanding = 1, const Measure& measure = bowl) {
  Order order;
  while (order.size() < limit) {
    const std::optional<std::size_t> proposal = search.propose();
    if (!proposal) break;
    order.push_back(*proposal);
    if (order.size() < outstanding) continue;
    const std::size_t due = order[order.size() - outstanding];
    search.report(due, measure(candidates.at(due)));
  }
  return order;
}

/// The mean over ten seeds of the evaluations that it takes to reach the optimum, counting at most 150.
double evaluations_to_optimum(const std::vector<Evidence>& evidence, std::size_t outstanding = 1) {
  const std::vector<Point> candidates = grid(6);
  double total = 0;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    Search search(candidates, evidence, seed);
    const Order order = run(search, candidates, 149, outstanding);
    const auto found = std::ranges::find(order, optimum(), [&](std::size_t i) { return candidates[i]; });
    total += static_cast<double>(found - order.begin() + 1);
  }
  return total / 10;
}

void expect_each_once(Order order, std::size_t count) {
  Order expected(count);
  std::ranges::iota(expected, 0);
  std::ranges::sort(order);
  EXPECT_EQ(order, expected);
}

TEST(Search, TheSeedDecidesTheOrder) {
  const std::vector<Point> candidates = grid(5);
  const auto order_for = [&](std::uint64_t seed) {
    Search search(candidates, {}, seed);
    return run(search, candidates, 300, 16);
  };
  EXPECT_EQ(order_for(1), order_for(1));
  EXPECT_NE(order_for(1), order_for(2));
}

TEST(Search, ProposesEachCandidateOnceHoweverManyAreOutstanding) {
  const std::vector<Point> candidates = grid(5);
  for (const std::size_t outstanding : {1U, 20U, 300U, 5000U}) {
    Search search(candidates, {}, 0);
    expect_each_once(run(search, candidates, 2000, outstanding), candidates.size());
    EXPECT_EQ(search.propose(), std::nullopt);
  }
}

TEST(Search, CoversASpaceInWhichEverythingFails) {
  const std::vector<Point> candidates = grid(4);
  Search search(candidates, {}, 0);
  const Order order = run(search, candidates, 1000, 1, [](const Point&) { return std::nullopt; });
  expect_each_once(order, candidates.size());
  EXPECT_FALSE(std::is_sorted(order.begin() + 30, order.end())) << "a model of NaNs goes by index";
}

TEST(Search, HandlesOneCandidateOrNone) {
  for (const Point& only : {Point{}, Point{4, 0}}) {
    const std::vector<Evidence> evidence{{{only, 1.0}}};
    Search search(std::vector<Point>{only}, evidence, 0);
    EXPECT_EQ(search.propose(), 0U);
    search.report(0, 1.0);
    EXPECT_EQ(search.propose(), std::nullopt);
  }
  EXPECT_EQ(Search({}, {}, 0).propose(), std::nullopt);
}

TEST(Search, FewOutstandingProposalsAreNeighbours) {
  const std::vector<Point> candidates = grid(6);
  Search search(candidates, {}, 0);
  run(search, candidates, 24);
  const Order batch = run(search, candidates, 16, 100);
  int neighbours = 0;
  for (const std::size_t a : batch)
    for (const std::size_t b : batch)
      if (a < b && std::inner_product(candidates[a].begin(), candidates[a].end(), candidates[b].begin(), 0,
                                      std::plus{}, std::not_equal_to{}) == 1)
        ++neighbours;
  EXPECT_LE(neighbours, 12) << "of 120 pairs";
}

TEST(Search, LearnsWithManyProposalsOutstanding) { EXPECT_LT(evaluations_to_optimum({}, 16), 100); }

TEST(Search, ResumesFromReportsThatItDidNotPropose) {
  std::vector<Point> candidates = grid(6);
  std::erase_if(candidates, [](const Point& point) { return point[5] > 2; });
  Search search(candidates, {}, 0);
  Order order;
  for (std::size_t i = 0; i < candidates.size(); i += 3) {
    if (candidates[i] == optimum()) continue;
    search.report(i, bowl(candidates[i]));
    order.push_back(i);
  }
  const Order resumed = run(search, candidates, candidates.size());
  EXPECT_LT(
      std::ranges::find(resumed, optimum(), [&](std::size_t i) { return candidates[i]; }) - resumed.begin(),
      10);
  order.append_range(resumed);
  expect_each_once(order, candidates.size());
}

TEST(Search, ASecondReportChangesNothing) {
  const std::vector<Point> candidates = grid(5);
  Search once(candidates, {}, 0);
  Search twice(candidates, {}, 0);
  run(once, candidates, 30);
  for (const std::size_t candidate : run(twice, candidates, 30)) twice.report(candidate, 0.001);
  EXPECT_EQ(run(once, candidates, 30), run(twice, candidates, 30));
}

TEST(Search, TriesTheOnlyKnownTimingFirst) { EXPECT_EQ(evaluations_to_optimum({{{optimum(), 7.0}}}), 1); }

TEST(Search, SparseEvidenceHelpsEvenFromOutsideTheCandidates) {
  // Every twentieth good point, in another unit of time, and mostly with values that no candidate has.
  Evidence sparse;
  int good = 0;
  for (Point point : grid(6)) {
    const double time = bowl(point).value_or(100);
    if (time > 2.5 || good++ % 20 != 0) continue;
    point[3] = point[3] == 8 ? 16 : point[3];
    point[4] = point[4] == 4 ? 5 : point[4];
    sparse.push_back({point, 1000 * time});
  }
  EXPECT_LT(evaluations_to_optimum({sparse}), evaluations_to_optimum({}) / 2);
}

TEST(Search, OverrulesEvidenceThatIsBackwards) {
  Evidence backwards;
  for (const Point& point : grid(6)) backwards.push_back({point, 1 / bowl(point).value_or(5)});
  EXPECT_LT(evaluations_to_optimum({backwards}), 50);
}

TEST(Search, IgnoresEvidenceThatSaysNothing) {
  const std::vector<Point> candidates = grid(4);
  const std::vector<Evidence> useless{{}, {{candidates[3], std::nullopt}}, {{Point{1, 2}, 1.0}}};
  Search with(candidates, useless, 0);
  Search without(candidates, {}, 0);
  EXPECT_EQ(run(with, candidates, 40), run(without, candidates, 40));
}

TEST(Search, TakesAnImpossibleTimeAsAFailure) {
  const std::vector<Point> candidates = grid(4);
  const auto order_after = [&](std::optional<double> time) {
    Search search(candidates, {}, 0);
    search.report(7, time);
    return run(search, candidates, 40);
  };
  for (const double time : {0.0, -1.0, std::nan(""), std::numeric_limits<double>::infinity()})
    EXPECT_EQ(order_after(time), order_after(std::nullopt)) << time;
}

TEST(Search, RejectsRaggedCandidatesAndUnknownIndices) {
  EXPECT_THROW(Search(std::vector<Point>{{1, 2}, {1}}, {}, 0), std::invalid_argument);
  EXPECT_THROW(Search(grid(1), {}, 0).report(4, 1.0), std::out_of_range);
}

}  // namespace
}  // namespace kiln::tuner
