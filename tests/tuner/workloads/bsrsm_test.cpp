#include "tuner/workloads/bsrsm.hpp"

#include "tests/support/command.hpp"

namespace kiln::test {
namespace {

TEST(BsrsmWorkload, IsRightAndItsLookAlikeAndEdgesMapToTheSameProblem) {
  const tuner::WorkloadFamily& family = tuner::bsrsm_family();
  const Handle handle;
  const tuner::Request requests[] = {
      {},
      {{"type", "f64"},
       {"block", "3"},
       {"n", "7"},
       {"fill", "upper"},
       {"a-order", "column"},
       {"in-place", "yes"}},
      {{"type", "c32"}, {"n", "6"}, {"b-order", "row"}, {"transpose", "conjugate"}, {"interface", "c++"}},
      {{"type", "c64"},
       {"block", "7"},
       {"index", "i64"},
       {"align", "8"},
       {"transpose", "yes"},
       {"fill", "upper"},
       {"diagonal", "unit"}}};
  for (tuner::Request request : requests) {
    request["matrix"] = "stencil7:5";
    request = family.completed(request);
    const auto workload = family.create(handle, request);
    const std::string problem = family.operation().to_text(workload->problem());
    EXPECT_EQ(workload->verify().failure.value_or(tuner::Failure()).reason, "") << workload->label();
    const std::vector<cache::Sighting> seen = open_cache().sightings();
    const auto sighting =
        std::ranges::find(seen, problem, [](const auto& one) { return one.subject.problem; });
    std::vector<tuner::Request> alike = family.edges(workload->problem(), request);
    alike.push_back(family.look_alike(workload->problem(), parse_fields(sighting->sample).value()));
    for (const tuner::Request& other : alike)
      EXPECT_EQ(family.operation().to_text(family.problems_of(other).front()), problem);
  }
}

TEST(BsrsmWorkload, ASolveOfTheOtherTriangleIsJudgedWrong) {
  const tuner::WorkloadFamily& family = tuner::bsrsm_family();
  const Handle handle;
  const auto workload = family.create(handle, family.completed({{"matrix", "stencil7:3"}}));
  const tuner::BsrsmOperands& operands = *tuner::bsrsm_operands(*workload);
  const TriangleView<float> other = upper(BsrView<float>{operands.a});
  const tuner::Verdict verdict = workload->verify([&] {
    bsrsm(handle, Analysis(handle, other), tuner::BsrsmOperands::alpha, other, DenseView<float>{operands.b},
          WritableDenseView<float>{{operands.x}});
  });
  EXPECT_THAT(verdict.failure.value_or(tuner::Failure()).reason, HasSubstr("but should be"));
}

TEST(BsrsmWorkload, NeedsASquarePattern) {
  const Outcome outcome = run_kiln({"run", "bsrsm", "--matrix", "like:8:9:20:2:0:2"});
  EXPECT_EQ(outcome.status, 2);
  EXPECT_THAT(outcome.err, HasSubstr("is 8 x 9, but a triangular solve needs a square pattern"));
}

TEST(BsrsmWorkload, IsTunedAndThenRunFromTheCache) {
  expect_to_be_tuned_and_then_run_from_the_cache(
      {"bsrsm", "--matrix", "stencil7:4", "--type", "f64", "--block", "6", "--n", "3"});
}

}  // namespace
}  // namespace kiln::test
