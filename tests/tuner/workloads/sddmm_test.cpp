#include "tuner/workloads/sddmm.hpp"

#include "runtime/ops/sddmm_tiling.hpp"
#include "tests/support/sandbox.hpp"
#include "tuner/given_variant.hpp"

namespace kiln::test {
namespace {

const tuner::WorkloadFamily& family() { return tuner::sddmm_family(); }

std::vector<tuner::Request> varied_requests() {
  std::vector<tuner::Request> requests{
      {{"k", "100"}},
      {{"k", "96"}},
      {{"k", "33"}, {"index", "i64"}, {"beta", "2"}, {"interface", "c++"}},
      {{"type", "f64"}, {"k", "2"}, {"a-order", "column"}},
      {{"type", "c32"}, {"k", "8"}, {"align", "4"}},
      {{"type", "c64"}, {"k", "3"}, {"a-order", "column"}, {"b-order", "row"}},
      {{"k", "6"}, {"b-order", "row"}},
      {{"type", "f16"}, {"k", "24"}, {"format", "csr"}, {"index", "i64_offsets"}, {"interface", "c++"}},
      {{"type", "bf16"}, {"k", "7"}, {"format", "csc"}, {"align", "2"}},
      {{"k", "8"}, {"format", "ell"}, {"matrix", "stencil7:9"}},
      {{"k", "8"}, {"format", "coo_aos"}, {"batch", "2"}, {"shared", "b"}}};
  for (tuner::Request& request : requests) {
    request.insert({{"matrix", "powerlaw:700:8"}, {"preprocess", "no"}});
    request = family().completed(request);
  }
  return requests;
}

TEST(SddmmWorkload, IsRightAndItsLookAlikeMapsToTheSameProblem) {
  const Handle handle;
  for (const tuner::Request& request : varied_requests()) {
    const auto workload = family().create(handle, request);
    EXPECT_EQ(workload->verify().failure.value_or(tuner::Failure()).reason, "") << workload->label();
    EXPECT_THAT(family().problems_of(request), testing::Contains(workload->problem()));
    const Fields sample = parse_fields(open_cache().sightings().back().sample).value();
    EXPECT_EQ(family().create(handle, family().look_alike(workload->problem(), sample))->problem(),
              workload->problem());
  }
}

TEST(SddmmWorkload, EdgesStayInsideTheBucket) {
  namespace trait = ops::sddmm::trait;
  for (const tuner::Request& request : varied_requests()) {
    const Problem problem = family().problems_of(request).front();
    for (const tuner::Request& edge : family().edges(problem, request)) {
      const Problem at_edge = family().problems_of(edge).front();
      EXPECT_EQ(at_edge[trait::k], problem[trait::k]);
      EXPECT_LE(std::stoi(edge.at("k")), ops::sddmm::longest_k(problem));
      EXPECT_GE(at_edge[trait::k_factor], problem[trait::k_factor]);
      // ELL grows by whole columns.
      if (request.at("format") != "ell") {
        EXPECT_EQ(at_edge[trait::entries], problem[trait::entries]);
      }
      EXPECT_GE(at_edge[trait::align], problem[trait::align]);
    }
  }
  const tuner::Request request = varied_requests().front();
  EXPECT_THAT(
      family().edges(family().problems_of(request).front(), request),
      ElementsAre(testing::Contains(testing::Pair("k", "68")), testing::Contains(testing::Pair("k", "128"))));
}

TEST(SddmmWorkload, ATileOfFiveStepsServesOnlyTheKThatItCovers) {
  const Handle handle;
  for (const auto& [k, lanes, fits] : {std::tuple{33, 8, true},
                                       {40, 8, true},
                                       {41, 8, false},
                                       {65, 16, true},
                                       {80, 16, true},
                                       {81, 16, false}}) {
    // Rows change several times within a round.
    const auto workload = family().create(
        handle, family().completed({{"matrix", "powerlaw:200:3"}, {"k", std::to_string(k)}, {"align", "4"}}));
    const Space space(workload->problem(), executor(handle).device().info().architecture);
    const std::string config = space.operation().to_text(
        config_of(ops::sddmm::Knobs{.lanes = lanes, .steps = 5, .unroll = 4, .keep_row = 3}));
    ASSERT_EQ(space.admit(config).has_value(), fits) << k;
    if (!fits) continue;
    const Variant variant = tuner::load_given_variant(executor(handle), space.problem(), config);
    executor(handle).force(&variant);
    EXPECT_EQ(workload->verify().failure.value_or(tuner::Failure()).reason, "") << k;
    executor(handle).force(nullptr);
  }
}

TEST(SddmmWorkload, ALookAlikeSharesWhatTheCallShared) {
  const Handle handle;
  const auto workload = family().create(
      handle, family().completed({{"matrix", "stencil7:2"}, {"batch", "3"}, {"shared", "a"}}));
  EXPECT_FALSE(workload->verify().failure);
  const Fields sample = parse_fields(open_cache().sightings().back().sample).value();
  const auto look_alike = family().create(handle, family().look_alike(workload->problem(), sample));
  EXPECT_EQ(tuner::sddmm_operands(*look_alike)->a.batches, 1);
  EXPECT_EQ(tuner::sddmm_operands(*look_alike)->b.batches, 3);
}

TEST(SddmmWorkload, ALookAlikeIsCutToWhatTheCommandTakes) {
  const Problem problem = family().problems_of(family().completed({{"k", "4096"}})).front();
  const tuner::Request request = family().look_alike(problem, {{"k", "1000000000"}});
  EXPECT_EQ(request.at("k"), "16777216");
  EXPECT_EQ(family().edges(problem, request).back().at("k"), "16777216");
}

TEST(SddmmWorkload, ASubnormalResultIsWithinTheTolerance) {
  const Handle handle;
  EXPECT_FALSE(
      family().create(handle, family().completed({{"k", "0"}, {"beta", "+1e-44"}}))->verify().failure);
}

TEST(Reference, ToleranceFollowsTheTypeAndTheLengthOfTheSum) {
  const auto passes = [](const ElementType& type, std::int64_t terms, auto value) {
    return !tuner::Reference{&type, terms, {{0, 1.0, 1}}}.judge(bytes_of(value)).failure;
  };
  EXPECT_TRUE(passes(element_types[0], 4, 1 + 5e-7F));
  EXPECT_FALSE(passes(element_types[0], 4, 1 + 5e-6F));
  EXPECT_TRUE(passes(element_types[0], 10'000, 1 + 5e-6F));
  EXPECT_FALSE(passes(element_types[1], 10'000, 1 + 1e-12));
  EXPECT_FALSE(passes(element_types[2], 4, std::complex<float>(1, 1e-4F)));
  EXPECT_FALSE(passes(element_types[0], 4, NAN));
}

TEST(Reference, ElementsOutsideTheSampleMustBeWritten) {
  std::array<float, 3> output{1, 2, 3};
  std::memset(&output[2], tuner::Arrays::poison, sizeof(float));
  const tuner::Reference reference{element_types.data(), 1, {{0, 1.0, 1}}};
  EXPECT_THAT(reference.judge(bytes_of(output)).failure.value(),
              testing::FieldsAre("unwritten", "left element 2 unwritten"));
}

}  // namespace
}  // namespace kiln::test
