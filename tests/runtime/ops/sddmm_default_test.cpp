#include <set>

#include "runtime/ops/sddmm_tiling.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/spaces.hpp"
#include "tests/support/targets.hpp"

namespace kiln::test {
namespace {

namespace op = ops::sddmm;

constexpr std::array kinds{op::unknown, op::scattered, op::clustered, op::unsorted};

Problem problem_of(const ElementType& type, std::int64_t k, std::int64_t rows, std::int64_t entries,
                   kiln_order order = kiln_order_row, op::PatternKind kind = op::unknown) {
  const untyped::Dense a = packed(rows, k, nullptr, type, order);
  const untyped::Sparse c = coo<float, int>(rows, rows, entries, nullptr, nullptr, nullptr).matrix;
  Problem problem = op::problem_of(
      {kiln_operation_none, kiln_operation_transpose, {}, a, a, {}, c, type.compute().datatype});
  problem.traits[op::trait::pattern] = kind;
  return problem;
}

/// The code objects that defaults compile for some problems.
class DefaultKernels {
 public:
  void add(const Problem& problem) {
    if (!problems_.insert(problem.traits).second) return;
    const Space space(problem, architecture_);
    for (const KernelSource& kernel : space.kernels(space.default_config())) entries_.insert(kernel.entry);
    for (const KernelSource& kernel : op::operation().analysis_kernels(problem))
      entries_.insert(kernel.entry);
  }

  std::size_t count() const { return entries_.size(); }

 private:
  Architecture architecture_ = architecture_named("sm_90");
  std::set<decltype(Problem::traits)> problems_;
  std::set<std::string> entries_;
};

TEST(SddmmDefaults, EveryProblemHasALegalOne) {
  expect_legal_defaults([](tuner::Random& random) {
    const ElementType& type = element_type_at(random.below(element_types.size()));
    Problem problem =
        problem_of(type, (random_size(random, 9) - 1) << random.below(6), random_size(random, 24),
                   random_size(random, 28), kiln_order_row, kinds.begin()[random.below(kinds.size())]);
    for (const std::size_t trait : {op::trait::index, op::trait::a, op::trait::b, op::trait::reuse})
      problem.traits[trait] = random.below(2);
    problem.traits[op::trait::align] =
        std::clamp<std::int64_t>(2 << random.below(5), type.alignment(), problem[op::trait::align]);
    return problem;
  });
}

/// Calls `action` with each type, order and kind of pattern.
void for_each_form(auto action) {
  for (const ElementType& type : element_types)
    for (const kiln_order order : {kiln_order_row, kiln_order_column})
      for (const op::PatternKind kind : kinds) action(type, order, kind);
}

TEST(SddmmDefaults, ASweepOfKNeedsFewKernels) {
  for_each_form([](const ElementType& type, kiln_order order, op::PatternKind kind) {
    for (const auto& [rows, entries] :
         {std::pair{10, 10}, {1000, 100'000}, {1'000'000, 10'000'000}, {100'000, 4'000'000}}) {
      DefaultKernels kernels;
      for (int k = 1; k <= 1024; ++k) kernels.add(problem_of(type, k, rows, entries, order, kind));
      EXPECT_LE(kernels.count(), 40U) << type.name << " with " << entries;
    }
  });
}

TEST(SddmmDefaults, AThousandDriftingMiniBatchesNeedFewKernels) {
  for_each_form([](const ElementType& type, kiln_order order, op::PatternKind kind) {
    for (const std::int64_t k : {4, 16, 33, 64, 100, 128, 256}) {
      for (const std::int64_t entries : {2000, 10'000, 40'000, 100'000, 600'000, 3'000'000}) {
        // Rows are on both sides of the length from which they count as long.
        const std::int64_t rows = entries / 16;
        DefaultKernels kernels;
        for (std::int64_t batch = 0; batch < 1000; batch += k == 64 ? 1 : 29)
          kernels.add(problem_of(type, k, rows + rows * batch / 333,
                                 entries + entries * (batch * 37 % 1000) / 333, order, kind));
        EXPECT_LE(kernels.count(), 5U) << type.name << " with k " << k << " and " << entries;
      }
    }
  });
}

TEST(SddmmDefaults, ASmallCallIsOneLaunch) {
  const auto launches = [](std::int64_t k, std::int64_t entries) {
    const Space space(problem_of(element_types[0], k, 100, entries, kiln_order_column),
                      architecture_named("sm_90"));
    return space.kernels(space.default_config()).size();
  };
  EXPECT_EQ(launches(16, 1000), 1U);
  EXPECT_EQ(launches(64, 100'000), 2U);
}

TEST(SddmmDefaults, AreABetterGuessThanTheWinnerOfAnotherAlignment) {
  const auto at = [](std::int64_t k) { return problem_of(element_types[0], k, 1000, 100'000); };
  EXPECT_GT(op::operation().distance(at(126), at(124)), op::operation().reach());
  EXPECT_LE(op::operation().distance(at(60), at(124)), op::operation().reach());
}

TEST(SddmmSpace, ListsEveryLegalConfig) {
  expect_every_legal_config_to_be_listed(
      problem_of(element_types[4], 256, 10'000, 1'000'000, kiln_order_column, op::clustered));
}

class SddmmTarget : public EachTarget {};
INSTANTIATE_TEST_SUITE_P(Amd, SddmmTarget, testing::Values("gfx90a"), name_of_target);
INSTANTIATE_TEST_SUITE_P(Nvidia, SddmmTarget, testing::Values("sm_90"), name_of_target);

TEST_P(SddmmTarget, CompilesEveryFormatAndAlgorithm) {
  for (const ElementType& type : element_types) {
    const std::int64_t turn = type.position();
    Problem problem = problem_of(type, turn == 1 ? 33 : 256, 10'000, 1'000'000,
                                 turn % 2 == 0 ? kiln_order_column : kiln_order_row, op::clustered);
    problem.traits[op::trait::format] = turn % 4;
    problem.traits[op::trait::index] = turn % 3;
    problem.traits[op::trait::batches] = turn % 3 == 0 ? 1 : 0;
    const Space space(problem, target_);
    std::vector<KernelSource> kernels = space.kernels(space.default_config());
    const std::vector<Config> configs = space.configs();
    const auto strips = std::ranges::find(
        configs, 1, [](const Config& config) { return knobs_of<op::Knobs>(config).matrix; });
    EXPECT_EQ(strips != configs.end(), target_.has_matrix_tile() && (type.is_16_bit() || turn == 1));
    if (strips != configs.end()) kernels.push_back(space.kernels(*strips).front());
    // A fitted tile, with a row ahead.
    const Space fitted(problem_of(type, 33, 100'000, 1'000'000), target_);
    if (turn % 4 == 0) kernels.push_back(fitted.kernels(fitted.default_config()).front());
    if (turn < 4) kernels.push_back(op::operation().analysis_kernels(problem).front());
    for (const KernelSource& kernel : kernels) {
      const auto code = compile(kernel);
      // NVIDIA's assembler spills a few registers at will, to fit more waves.
      EXPECT_LE(code.resources.scratch_bytes, target_.vendor == Vendor::amd ? 0 : 32) << kernel.entry;
    }
  }
}

}  // namespace
}  // namespace kiln::test
