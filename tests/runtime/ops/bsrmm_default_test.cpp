#include "runtime/ops/bsrmm_default.hpp"

#include <set>

#include "runtime/engine/space.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/spaces.hpp"
#include "tests/support/targets.hpp"
#include "tuner/random.hpp"

namespace kiln::test {
namespace {

namespace op = ops::bsrmm;

Problem problem_of(const ElementType& type, std::int64_t dim, std::int64_t n, kiln_order order,
                   std::int64_t rows = 10'000, std::int64_t row_length = 20) {
  const untyped::Bsr a{rows,
                       rows,
                       rows * row_length,
                       dim,
                       nullptr,
                       nullptr,
                       nullptr,
                       type.datatype,
                       kiln_indextype_i32,
                       kiln_direction_row,
                       kiln_index_base_zero};
  const untyped::Dense dense = packed(rows * dim, n, nullptr, type, order);
  return op::problem_of({kiln_operation_none, {}, a, dense, {}, dense});
}

TEST(BsrmmDefaults, EveryProblemHasALegalOne) {
  expect_legal_defaults([](tuner::Random& random) {
    const ElementType& type = element_type_at(random.below(element_types.size()));
    Problem problem =
        problem_of(type, random_size(random, random.below(8) == 0 ? 15 : 7), random_size(random, 11),
                   kiln_order_row, random_size(random, 23), random_size(random, 11) - 1);
    for (const std::size_t trait : {op::trait::a, op::trait::b, op::trait::c, op::trait::reuse})
      problem.traits[trait] = random.below(2);
    problem.traits[op::trait::align] = std::max(type.alignment(), 2 << random.below(4));
    return problem;
  });
}

TEST(BsrmmDefaults, ASweepOfNNeedsFewKernels) {
  const Architecture architecture = architecture_named("sm_90");
  for (const ElementType& type : element_types) {
    for (const std::int64_t dim : {1, 3, 8, 32}) {
      for (const kiln_order order : {kiln_order_row, kiln_order_column}) {
        std::set<std::string> entries;
        for (std::int64_t n = 1; n < 1'000'000'000; n += 1 + n / 40) {
          const Problem problem = problem_of(type, dim, n, order);
          entries.insert(op::Tiling(problem, op::default_knobs(problem, architecture), architecture)
                             .kernels()
                             .front()
                             .entry);
        }
        EXPECT_LE(entries.size(), 40U) << type.name << dim;
      }
    }
  }
}

TEST(BsrmmDefaults, AreReplacedOnlyByWinnersOfProblemsThatAreAlike) {
  const Problem tuned = problem_of(element_types[0], 4, 32, kiln_order_column);
  const op::Knobs winner{.rows = 4, .columns = 4, .vector = 4};
  cache::Winner stored{};
  stored.subject = subject_of(tuned, device_info());
  stored.config = op::operation().to_text(config_of(winner));
  open_cache().put(stored);
  const auto source_for = [&](const Problem& problem) {
    EXPECT_TRUE(op::Tiling::is_legal(problem, winner, device_info().architecture));
    return select_config(problem, device_info(), Caches(Settings::from_environment())).source;
  };
  EXPECT_EQ(source_for(problem_of(element_types[0], 4, 64, kiln_order_column, 40'000)),
            ConfigSource::nearest);
  EXPECT_EQ(source_for(problem_of(element_types[0], 32, 32, kiln_order_column)), ConfigSource::default_rule);
  EXPECT_EQ(source_for(problem_of(element_types[0], 4, 32, kiln_order_row)), ConfigSource::default_rule);
}

TEST(BsrmmSpace, RulingOutLosesNoLegalConfig) {
  expect_every_legal_config_to_be_listed(problem_of(element_types[0], 8, 32, kiln_order_column));
}

class BsrmmTarget : public EachTarget {};
INSTANTIATE_TEST_SUITE_P(Amd, BsrmmTarget, testing::Values("gfx90a", "gfx1030"), name_of_target);

TEST_P(BsrmmTarget, TheDefaultsOfEachTypeNeedNoScratch) {
  for (const ElementType& type : element_types) {
    for (const Problem& problem :
         {problem_of(type, 4, 4, kiln_order_column), problem_of(type, 5, 32, kiln_order_column),
          problem_of(type, 3, 128, kiln_order_column, 100'000), problem_of(type, 32, 128, kiln_order_row)})
      expect_default_without_scratch(problem);
  }
}

}  // namespace
}  // namespace kiln::test
