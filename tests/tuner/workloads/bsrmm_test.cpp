#include "tuner/workloads/bsrmm.hpp"

#include "tests/support/command.hpp"

namespace kiln::test {
namespace {

std::vector<tuner::Request> bsrmm_requests() {
  std::vector<tuner::Request> requests{
      {{"n", "1"}},
      {{"type", "f64"}, {"block", "3"}, {"n", "7"}, {"beta", "2"}, {"a-order", "column"}},
      {{"type", "c32"}, {"n", "6"}, {"b-order", "row"}, {"interface", "c++"}},
      {{"type", "c64"}, {"block", "1"}, {"index", "i64"}, {"align", "8"}},
      {{"type", "f16"}, {"block", "16"}, {"n", "24"}, {"b-order", "row"}, {"c-order", "row"}},
      {{"type", "bf16"}, {"block", "5"}, {"n", "3"}, {"c-order", "row"}, {"beta", "-1"}, {"align", "2"}}};
  for (tuner::Request& request : requests) {
    request["matrix"] = "powerlaw:52:4";
    request = tuner::bsrmm_family().completed(request);
  }
  return requests;
}

TEST(BsrmmWorkload, IsRightAndItsLookAlikeAndEdgesMapToTheSameProblem) {
  const tuner::WorkloadFamily& family = tuner::bsrmm_family();
  const Handle handle;
  for (const tuner::Request& request : bsrmm_requests()) {
    const auto workload = family.create(handle, request);
    const Problem problem = workload->problem();
    EXPECT_EQ(workload->verify().failure.value_or(tuner::Failure()).reason, "") << workload->label();
    const std::vector<cache::Sighting> seen = open_cache().sightings();
    const auto sighting = std::ranges::find(seen, family.operation().to_text(problem),
                                            [](const auto& one) { return one.subject.problem; });
    std::vector<tuner::Request> alike = family.edges(problem, request);
    alike.push_back(family.look_alike(problem, parse_fields(sighting->sample).value()));
    for (const tuner::Request& other : alike)
      EXPECT_EQ(family.operation().to_text(family.problems_of(other).front()),
                family.operation().to_text(problem));
  }
}

TEST(BsrmmWorkload, AFirstLookTakesOnlyTheEndsOfALargeOutput) {
  const Handle handle;
  const auto workload = tuner::bsrmm_family().create(
      handle, tuner::bsrmm_family().completed({{"matrix", "uniform:1000:1"}, {"type", "c64"}, {"n", "150"}}));
  const untyped::Dense& c = tuner::bsrmm_operands(*workload)->c;
  const std::int64_t elements = c.rows * c.columns;
  const auto outcome_with_nan_at = [&](std::int64_t element, tuner::Coverage coverage) {
    const tuner::Verdict verdict = workload->verify(
        [&] {
          workload->call();
          const double value = NAN;
          check(kiln_memcpy(handle.get(), static_cast<double*>(const_cast<void*>(c.values)) + 2 * element,
                            &value, sizeof(value)));
        },
        coverage);
    return verdict.failure.value_or(tuner::Failure()).reason;
  };
  EXPECT_THAT(outcome_with_nan_at(elements - 1, tuner::Coverage::ends),
              HasSubstr(fmt::format("element {} is", elements - 1)));
  EXPECT_EQ(outcome_with_nan_at(elements / 2, tuner::Coverage::ends), "");
  EXPECT_THAT(outcome_with_nan_at(elements / 2, tuner::Coverage::whole),
              HasSubstr(fmt::format("element {} is", elements / 2)));
}

TEST(BsrmmWorkload, A16BitResultMayBeOffByItsRoundingAndNoMore) {
  const auto passes = [](kiln_datatype type, double expected, auto value) {
    return !tuner::Reference{&element_type(type), 100, {{0, expected, 50}}}.judge(bytes_of(value)).failure;
  };
  EXPECT_TRUE(passes(kiln_datatype_f16_r, 1.0004, Half(1)));
  EXPECT_FALSE(passes(kiln_datatype_f16_r, 1.001, Half(1)));
  EXPECT_TRUE(passes(kiln_datatype_bf16_r, 1.003, BFloat16(1)));
  EXPECT_FALSE(passes(kiln_datatype_bf16_r, 1.005, BFloat16(1)));
}

TEST(BsrmmWorkload, IsTunedAndThenRunFromTheCache) {
  expect_to_be_tuned_and_then_run_from_the_cache(
      {"bsrmm", "--matrix", "stencil7:3", "--type", "f64", "--block", "8", "--n", "16"});
}

}  // namespace
}  // namespace kiln::test
