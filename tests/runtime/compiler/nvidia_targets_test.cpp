#include "runtime/support/text.hpp"
#include "tests/support/spaces.hpp"
#include "tests/support/targets.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::test {
namespace {

class NvidiaTarget : public EachTarget {};
INSTANTIATE_TEST_SUITE_P(Each, NvidiaTarget, testing::Values("sm_90"), name_of_target);

/// Only variables outside functions have such names, and each one delays the loading of the code.
std::ptrdiff_t variables_in(const std::string& code) {
  return std::ranges::count_if(split(code, '\0'),
                               [](std::string_view name) { return name.starts_with("_ZN"); });
}

TEST_P(NvidiaTarget, CompilesEachAlgorithmAtANarrowAlignmentAndWithFewVariables) {
  const std::pair<std::string, tuner::Request> calls[] = {
      {"bsrmm", {{"matrix", "stencil7:9"}, {"block", "7"}, {"n", "54"}}},
      {"sddmm", {{"matrix", "stencil7:9"}, {"k", "33"}}},
      {"bsrsm", {{"matrix", "stencil7:4"}, {"block", "3"}}},
      {"nrm2", {{"align", "4"}}}};
  tuner::Random random(1);
  for (const auto& [operation, request] : calls) {
    const tuner::WorkloadFamily& family = tuner::family_named(tuner::built_in_catalog(), operation);
    const Space space(family.problems_of(family.completed(request)).front(), target_);
    for (const Config& config : one_of_each_algorithm(space, random)) {
      const cache::Code code = compile(space.kernels(config).front());
      EXPECT_LE(variables_in(code.bytes), 12) << code.entry;
    }
  }
}

}  // namespace
}  // namespace kiln::test
