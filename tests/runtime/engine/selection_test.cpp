#include "runtime/engine/selection.hpp"

#include <algorithm>
#include <climits>

#include "runtime/engine/nearest.hpp"
#include "runtime/ops/sddmm.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/small_sddmm.hpp"
#include "tuner/random_problem.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::test {
namespace {

Problem problem_with(int k, int entries = 1 << 18) {
  return ops::sddmm::operation()
      .parse_problem(fmt::format("format=coo index=i32 type=f32 a=contiguous b=contiguous align=16 "
                                 "strides=narrow k={0} k_factor={0} k_fill=any entries={1} columns=65536 "
                                 "row_length=16 reuse=high batches=one pattern=unknown",
                                 k, entries))
      .value();
}

std::string config_with(int threads, int lanes = 8) {
  return fmt::format("pack=0 matrix=0 lanes={} steps=1 unroll=8 walk=1 keep_row=0 threads={} prefetch=0",
                     lanes, threads);
}

DeviceInfo model(const char* architecture, int compute_units) {
  DeviceInfo device;
  device.architecture = architecture_named(architecture);
  device.compute_units = compute_units;
  return device;
}

void store(const Problem& problem, const std::string& config, const DeviceInfo& device = model("gfx90a", 104),
           const std::filesystem::path& file = cache_file()) {
  cache::Store(file, cache::Access::write)
      .put(cache::Winner{subject_of(problem, device), "", config, "", ""});
}

std::string chosen_for(const Problem& problem) {
  const Settings settings = Settings::from_environment();
  const Selection selection = select_config(problem, model("gfx90a", 104), Caches(settings));
  if (selection.source == ConfigSource::default_rule) return "default";
  return fmt::format("{} {}", name_of(selection.source), problem.operation->to_text(selection.config));
}

/// In only a few traits, so that it often stays within reach.
Problem varied(Problem problem, tuner::Random& random) {
  const Problem other = tuner::random_problem(*problem.operation, random);
  for (std::size_t i = 0; i < problem.traits.size(); ++i)
    if (random.unit() < 0.25) problem.traits[i] = other[i];
  return problem;
}

TEST(Selection, PrefersTunedThenSiteThenNearestThenTheDefault) {
  const std::filesystem::path site = cache_file().replace_filename("site.db");
  const Problem problem = problem_with(64);
  EXPECT_EQ(chosen_for(problem), "default");
  store(problem_with(128), config_with(64));
  EXPECT_EQ(chosen_for(problem), "nearest " + config_with(64));
  store(problem, config_with(256), model("gfx90a", 104), site);
  const ScopedVariable sites("KILN_SITE_CACHE", site.string());
  EXPECT_EQ(chosen_for(problem), "site " + config_with(256));
  store(problem, config_with(512));
  EXPECT_EQ(chosen_for(problem), "tuned " + config_with(512));
}

TEST(Selection, NearestIsTheClosestThatIsLegal) {
  store(problem_with(256), config_with(64));
  store(problem_with(128), config_with(256));
  store(problem_with(64), config_with(512, 16));
  EXPECT_EQ(chosen_for(problem_with(64, 1 << 20)), "nearest " + config_with(512, 16));
  EXPECT_EQ(chosen_for(problem_with(32)), "nearest " + config_with(256));
  EXPECT_EQ(chosen_for(problem_with(4)), "default");
}

TEST(Selection, NearestPrefersTheModelAndStaysOnItsArchitecture) {
  const Problem problem = problem_with(64);
  store(problem, config_with(64), model("gfx942", 104));
  EXPECT_EQ(chosen_for(problem), "default");
  store(problem, config_with(256), model("gfx90a", 110));
  EXPECT_EQ(chosen_for(problem), "nearest " + config_with(256));
  store(problem_with(256), config_with(512));
  EXPECT_EQ(chosen_for(problem), "nearest " + config_with(512));
}

TEST(Selection, TheNearestIsTheOneThatAFullScanFinds) {
  const DeviceInfo device = model("gfx90a", 104);
  tuner::Random random(1);
  for (const tuner::WorkloadFamily* family : tuner::built_in_catalog()) {
    const Operation& operation = family->operation();
    const auto draw = [&] { return varied(operation.standard_grid().front(), random); };
    cache::Store stored = cache::Store::empty("winners");
    std::vector<std::pair<Problem, std::string>> all;
    for (int i = 0; i < 300; ++i) {
      const Problem problem = draw();
      all.emplace_back(problem, operation.to_text(Space(problem, device.architecture).default_config()));
      cache::Winner winner{subject_of(problem, device), "", all.back().second, "", ""};
      stored.put(winner);
      // Text that is no problem must neither win nor hide its neighbours.
      const std::string text = winner.subject.problem;
      winner.subject.problem =
          text.substr(0, static_cast<std::size_t>(random.below(std::ssize(text)))) + (i % 2 == 0 ? " x" : "");
      if (!operation.parse_problem(winner.subject.problem)) stored.put(winner);
    }
    for (int i = 0; i < 100; ++i) {
      const Space space(draw(), device.architecture);
      std::multimap<double, Config> legal;
      for (const auto& [problem, text] : all)
        if (const auto config = space.admit(text);
            config && operation.distance(space.problem(), problem) <= operation.reach())
          legal.emplace(operation.distance(space.problem(), problem), *config);
      NearestWinner nearest(space, subject_of(space.problem(), device), INT_MAX);
      nearest.search(stored);
      const auto is_found = [&](const auto& entry) {
        return entry.first == legal.begin()->first && entry.second == nearest.config();
      };
      ASSERT_TRUE(legal.empty() ? !nearest.config() : std::ranges::any_of(legal, is_found))
          << operation.to_text(space.problem());
    }
  }
}

TEST(Selection, TheLimitOnReadsCostsNothingAmongAWholeTunedGrid) {
  const DeviceInfo device = model("gfx90a", 104);
  tuner::Random random(1);
  for (const tuner::WorkloadFamily* family : tuner::built_in_catalog()) {
    const Operation& operation = family->operation();
    const std::vector<Problem> grid = operation.standard_grid();
    cache::Store stored = cache::Store::empty("winners");
    for (const Problem& problem : grid)
      stored.put(cache::Winner{subject_of(problem, device), "",
                               operation.to_text(Space(problem, device.architecture).default_config()), "",
                               ""});
    for (int i = 0; i < 200; ++i) {
      const Space space(varied(grid.begin()[random.below(std::ssize(grid))], random), device.architecture);
      NearestWinner limited(space, subject_of(space.problem(), device));
      NearestWinner unlimited(space, subject_of(space.problem(), device), INT_MAX);
      limited.search(stored);
      unlimited.search(stored);
      ASSERT_EQ(limited.config(), unlimited.config()) << operation.to_text(space.problem());
    }
  }
}

TEST(Selection, AStoredConfigOutsideTheSpaceIsPassedOver) {
  store(problem_with(64), config_with(64, 64));
  EXPECT_EQ(chosen_for(problem_with(64)), "default");
}

TEST(Selection, AHandleKeepsItsFirstChoice) {
  const Handle handle;
  SmallSddmm(handle).call();
  const std::string config = config_with(512, 2);
  store(executor(handle).last_variant()->problem, config, device_info());
  SmallSddmm(handle).call();
  EXPECT_EQ(handle.last_choice().value().config_from, "default");

  const Handle later;
  const SmallSddmm small(later);
  small.call();
  EXPECT_THAT(later.last_choice().value(), testing::FieldsAre("sddmm", testing::_, config, "tuned"));
  EXPECT_EQ(small.result(), SmallSddmm::products());
}

}  // namespace
}  // namespace kiln::test
