// What every operation's declaration must satisfy.
#include <set>

#include "runtime/engine/space.hpp"
#include "tests/support/sandbox.hpp"
#include "tuner/random_problem.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::test {
namespace {

TEST(Buckets, AreNamedByTheirLargestSize) {
  constexpr Buckets buckets{4, 256, 2};
  for (const auto& [size, bucket] :
       {std::pair{0, 4}, {4, 4}, {5, 16}, {16, 16}, {17, 64}, {64, 64}, {65, 256}, {9999, 256}})
    EXPECT_EQ(buckets.of(size), bucket) << size;
  EXPECT_EQ(buckets.smallest_in(4), 1);
  EXPECT_EQ(buckets.smallest_in(64), 17);
}

class EachOperation : public testing::TestWithParam<const tuner::WorkloadFamily*> {
 protected:
  const Operation& operation_ = GetParam()->operation();
  const std::vector<Problem> grid_ = operation_.standard_grid();
};

INSTANTIATE_TEST_SUITE_P(BuiltIn, EachOperation, testing::ValuesIn(tuner::built_in_catalog()),
                         [](const auto& family) { return family.param->name(); });

TEST_P(EachOperation, ItsGridSurvivesStorageAndHasLegalDefaults) {
  for (const Problem& problem : grid_) {
    EXPECT_EQ(operation_.parse_problem(operation_.to_text(problem)), problem);
    for (const char* target : {"gfx90a", "gfx1030", "sm_90"}) {
      const Space space(problem, architecture_named(target));
      EXPECT_EQ(space.admit(operation_.to_text(space.default_config())), space.default_config())
          << operation_.to_text(problem);
    }
  }
}

TEST_P(EachOperation, NoTwoConfigsAreTheSameKernelAndLaunch) {
  const Space space(grid_.front(), architecture_named("sm_90"));
  const std::vector<Config> configs = space.configs();
  std::set<std::string> entries;
  for (const Config& config : configs) {
    std::string entry = space.kernels(config).front().entry;
    for (std::size_t i = 0; i < config.size(); ++i)
      if (!operation_.tunables()[i].is_compiled_in) entry += " " + std::to_string(config[i]);
    entries.insert(entry);
  }
  EXPECT_GT(configs.size(), 1U);
  EXPECT_EQ(entries.size(), configs.size());
}

TEST_P(EachOperation, AdmitsOnlyWholeConfigsOfItsOwn) {
  const Space space(grid_.front(), architecture_named("sm_90"));
  const std::string good = operation_.to_text(space.default_config());
  const std::string first = good.substr(0, good.find('='));
  const std::string rest = good.substr(good.find(' '));
  for (const std::string& bad : {std::string(), rest.substr(1), good + " more=1", good + " " + good,
                                 first + "=12345" + rest, first + "=64>;evil<" + rest})
    EXPECT_EQ(space.admit(bad), std::nullopt) << bad;
}

TEST_P(EachOperation, ReadsOnlySizesThatItsBucketsHave) {
  for (std::size_t i = 0; i < operation_.traits().size(); ++i) {
    if (!operation_.traits()[i].labels.empty()) continue;
    for (const std::int64_t size :
         {std::int64_t{0}, std::int64_t{-4}, std::int64_t{100'000}, std::int64_t{1} << 62}) {
      Problem problem = grid_.front();
      problem.traits[i] = size;
      EXPECT_EQ(operation_.parse_problem(operation_.to_text(problem)), std::nullopt)
          << operation_.to_text(problem);
    }
  }
}

/// An imported winner may name a problem that no call maps to.
TEST_P(EachOperation, SurvivesAnyProblemThatTheCacheCanName) {
  tuner::Random random(1);
  for (int i = 0; i < 3000; ++i) {
    const Space space(tuner::random_problem(operation_, random),
                      architecture_named(i % 2 == 0 ? "sm_90" : "gfx90a"));
    const std::string text = operation_.to_text(space.problem());
    ASSERT_EQ(operation_.parse_problem(text), space.problem());
    Config drawn;
    for (const Tunable& tunable : operation_.tunables())
      drawn.push_back(tunable.values.begin()[random.below(std::ssize(tunable.values))]);
    for (const Config& config : {drawn, space.default_config()})
      ASSERT_TRUE(!space.admit(operation_.to_text(config)) || !space.kernels(config).empty()) << text;
    ASSERT_THAT(error_of([&] { GetParam()->look_alike(space.problem(), {}); }),
                testing::AnyOf("no error", HasSubstr("must be one of")))
        << text;
  }
}

TEST_P(EachOperation, ALookAlikeMapsToItsProblem) {
  EXPECT_THAT(GetParam()->problems_of(GetParam()->look_alike(grid_.front(), {})),
              testing::Contains(grid_.front()));
}

}  // namespace
}  // namespace kiln::test
