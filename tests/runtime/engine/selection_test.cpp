#include "runtime/engine/selection.hpp"

#include "runtime/ops/sddmm.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/small_sddmm.hpp"

namespace kiln::test {
namespace {

Problem problem_with(int k, int entries = 1 << 18) {
  return ops::sddmm::operation()
      .parse_problem(fmt::format("format=coo index=i32 type=f32 a=contiguous b=contiguous align=16 "
                                 "strides=narrow k={0} k_factor={0} entries={1} columns=65536 "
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
  cache::Store(file, cache::Store::Access::write)
      .put(cache::Winner{subject_of(problem, device), "", config, "", ""});
}

std::string chosen_for(const Problem& problem) {
  const Settings settings = Settings::from_environment();
  const Selection selection = select_config(problem, model("gfx90a", 104), Caches(settings));
  if (selection.source == ConfigSource::default_rule) return "default";
  return fmt::format("{} {}", name_of(selection.source), problem.operation->to_text(selection.config));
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
