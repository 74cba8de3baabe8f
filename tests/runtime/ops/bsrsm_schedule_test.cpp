#include "runtime/api/mat_info.hpp"
#include "tests/support/sandbox.hpp"
#include "tuner/patterns/pattern.hpp"

namespace kiln::test {
namespace {

namespace op = ops::bsrsm;
using bsrsm_kernels::Link;
using bsrsm_kernels::Step;

/// As an analysis leaves it on the device.
struct Schedule {
  op::Levels levels;
  std::vector<Link> links;
  std::vector<Step> steps;
};

Schedule schedule_of(const std::string& text, kiln_fill_mode fill, kiln_operation operation) {
  const std::shared_ptr<const tuner::Pattern> pattern = tuner::load_pattern(text);
  std::vector<std::int64_t> indices(pattern->entries.size());
  std::ranges::transform(pattern->entries, indices.begin(), &tuner::Entry::column);
  const Handle handle;
  const Buffer<std::int64_t> offsets(handle, pattern->row_offsets());
  const Buffer<std::int64_t> columns(handle, indices);
  const Buffer<float> values(handle, indices.size());
  const auto a = bsr(pattern->rows, pattern->rows, std::ssize(indices), 1, offsets.data(), columns.data(),
                     values.data());
  const TriangleView<float> view{{a.matrix, fill, kiln_diag_type_non_unit, operation}};
  const Analysis analysis(handle, view);
  const op::Analysed& analysed = analysis.get()->analysis_of(executor(handle), view.triangle);
  Schedule schedule{analysed.levels, std::vector<Link>(static_cast<std::size_t>(analysed.levels.links)),
                    std::vector<Step>(static_cast<std::size_t>(analysed.levels.steps))};
  const auto* links = static_cast<const Link*>(analysed.tables.get());
  check(kiln_memcpy(handle.get(), schedule.links.data(), links, std::span(schedule.links).size_bytes()));
  check(kiln_memcpy(handle.get(), schedule.steps.data(), links + analysed.levels.links,
                    std::span(schedule.steps).size_bytes()));
  return schedule;
}

TEST(BsrsmSchedule, AMeshHasALevelForEachDiagonalPlane) {
  const op::Levels levels = schedule_of("stencil7:10", kiln_fill_mode_upper, kiln_operation_none).levels;
  EXPECT_EQ(levels.count, 28);
  EXPECT_EQ(levels.links, 3 * 9 * 100);
  EXPECT_EQ(levels.longest_row, 3);
}

/// This is why no solve can hang.
void expect_only_earlier_waves_to_be_awaited(const Schedule& schedule, std::int64_t rows) {
  const op::Levels& levels = schedule.levels;
  const auto* links = schedule.links.data();
  const auto* steps = schedule.steps.data();
  EXPECT_LE(levels.steps, rows + rows / op::rows_per_padding);
  EXPECT_EQ(std::count_if(steps, steps + levels.steps, [](const Step& step) { return step.row >= 0; }), rows);
  for (int position = 0; position < levels.steps; ++position) {
    const Step& step = steps[position];
    int latest = step.herald;
    for (const Link link : std::span(links + step.first_link, static_cast<std::size_t>(step.links)))
      latest = std::max(latest, link.position);
    ASSERT_LT(latest, position >> levels.padding_bits << levels.padding_bits);
  }
}

TEST(BsrsmSchedule, AStepWaitsOnlyForStepsOfEarlierWaves) {
  for (const char* text :
       {"stencil27:12", "powerlaw:5000:6", "uniform:3000:1", "levels:700:700:3:3", "uniform:1:1"})
    for (const kiln_fill_mode fill : {kiln_fill_mode_lower, kiln_fill_mode_upper})
      for (const kiln_operation operation : {kiln_operation_none, kiln_operation_transpose})
        expect_only_earlier_waves_to_be_awaited(schedule_of(text, fill, operation),
                                                tuner::load_pattern(text)->rows);
}

TEST(BsrsmSchedule, ALongRowEndsWithItsLinkToTheLevelBefore) {
  const Schedule schedule = schedule_of("uniform:600:400", kiln_fill_mode_lower, kiln_operation_none);
  const auto* links = schedule.links.data();
  std::vector<int> levels;
  for (const Step& step : schedule.steps) {
    int level = 0;
    for (const Link link : std::span(links + step.first_link, static_cast<std::size_t>(step.links)))
      level = std::max(level, levels.begin()[link.position] + 1);
    levels.push_back(level);
    if (step.links == 0) continue;
    EXPECT_EQ(levels.begin()[links[step.first_link + step.links - 1].position], level - 1);
  }
}

}  // namespace
}  // namespace kiln::test
