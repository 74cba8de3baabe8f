#include "runtime/ops/bsrsm_default.hpp"

#include "runtime/engine/space.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/spaces.hpp"
#include "tests/support/targets.hpp"
#include "tuner/random.hpp"

namespace kiln::test {
namespace {

namespace op = ops::bsrsm;

Problem problem_of(const ElementType& type, std::int64_t dim, std::int64_t n, std::int64_t width = 500,
                   std::int64_t row_length = 3, std::int64_t longest_row = 3) {
  constexpr std::int64_t levels = 50;
  const std::int64_t rows = levels * width;
  untyped::Triangle a =
      lower(bsr<float, int>(rows, rows, rows * row_length, dim, nullptr, nullptr, nullptr)).triangle;
  a.matrix.type = type.datatype;
  const untyped::Dense x = packed(rows * dim, n, nullptr, type, kiln_order_column);
  return op::problem_of({a, {}, kiln_operation_none, x, kiln_operation_none, x},
                        {levels, rows * row_length, longest_row, 0, rows});
}

TEST(BsrsmDefaults, EveryProblemHasALegalOne) {
  expect_legal_defaults([](tuner::Random& random) {
    const Problem problem =
        problem_of(element_type_at(random.below(compute_type_count)),
                   random_size(random, random.below(8) == 0 ? 15 : 7), random_size(random, 10),
                   random_size(random, 18), random_size(random, 9) - 1, random_size(random, 10) - 1);
    return problem;
  });
}

TEST(BsrsmSpace, RulingOutLosesNoLegalConfig) {
  expect_every_legal_config_to_be_listed(problem_of(element_types[0], 12, 8, 10));
}

class BsrsmTarget : public EachTarget {};
INSTANTIATE_TEST_SUITE_P(Amd, BsrsmTarget, testing::Values("gfx90a", "gfx1030"), name_of_target);
INSTANTIATE_TEST_SUITE_P(Nvidia, BsrsmTarget, testing::Values("sm_90"), name_of_target);

TEST_P(BsrsmTarget, TheDefaultsOfEachTypeNeedNoScratch) {
  for (const ElementType& type : std::span(element_types).first(compute_type_count)) {
    for (const Problem& problem :
         {problem_of(type, 5, 32), problem_of(type, 3, 1, 4, 20, 40), problem_of(type, 18, 4)})
      expect_default_without_scratch(problem);
  }
}

}  // namespace
}  // namespace kiln::test
