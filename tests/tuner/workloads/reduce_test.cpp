#include "tuner/workloads/reduce.hpp"

#include "tests/support/command.hpp"

namespace kiln::test {
namespace {

using untyped::Reduction;

TEST(ReduceWorkload, IsRightAndItsLookAlikeAndEdgesMapToTheSameProblem) {
  const Handle handle;
  const std::pair<Reduction, tuner::Request> calls[] = {
      {Reduction::dot, {{"n", "9000"}, {"result", "host"}}},
      {Reduction::dot, {{"n", "300"}, {"sums", "f64"}, {"increment", "-3"}}},
      {Reduction::dotc, {{"type", "c64"}, {"n", "100"}, {"batch", "7"}, {"vectors", "pointers"}}},
      {Reduction::asum, {{"type", "c32"}, {"n", "3"}, {"batch", "500"}, {"result", "host"}}},
      {Reduction::nrm2, {{"type", "f16"}, {"n", "5001"}, {"align", "2"}}},
      {Reduction::iamax, {{"type", "f64"}, {"n", "24"}, {"batch", "40"}}},
      {Reduction::iamin, {{"n", "700"}, {"increment", "2"}, {"interface", "c++"}}}};
  for (const auto& [reduction, given] : calls) {
    const tuner::WorkloadFamily& family = tuner::reduce_family(reduction);
    const tuner::Request request = family.completed(given);
    const auto workload = family.create(handle, request);
    const std::string problem = family.operation().to_text(workload->problem());
    EXPECT_EQ(workload->verify().failure.value_or(tuner::Failure()).reason, "") << workload->label();
    EXPECT_TRUE(workload->verify([] {}).failure) << "the last call's results must not pass for this one's";
    const std::vector<cache::Sighting> seen = open_cache().sightings();
    const auto sighting =
        std::ranges::find(seen, problem, [](const auto& one) { return one.subject.problem; });
    const tuner::Request alike =
        family.look_alike(workload->problem(), parse_fields(sighting->sample).value());
    EXPECT_EQ(family.operation().to_text(family.problems_of(alike).front()), problem);
    for (const tuner::Request& edge : family.edges(workload->problem(), request))
      EXPECT_EQ(family.problems_of(edge).front()[ops::reduce::trait::n],
                workload->problem()[ops::reduce::trait::n]);
  }
}

TEST(ReduceWorkload, LosingTheLastOfManyElementsIsJudgedWrong) {
  const Handle handle;
  for (const Reduction reduction : ops::reduce::reductions) {
    const tuner::WorkloadFamily& family = tuner::reduce_family(reduction);
    const auto workload = family.create(handle, family.completed({{"n", "2000000"}}));
    tuner::ReduceOperands shorter = *tuner::reduce_operands(*workload);
    shorter.y.length = --shorter.x.length;
    EXPECT_TRUE(workload->verify([&] { ops::reduce::run(executor(handle), shorter.call()); }).failure)
        << family.name();
  }
}

TEST(ReduceWorkload, IsTunedAndThenRunFromTheCache) {
  expect_to_be_tuned_and_then_run_from_the_cache({"nrm2", "--n", "3000", "--batch", "5"});
}

}  // namespace
}  // namespace kiln::test
