// What must hold under each algorithm, and that random small calls do not reach.
#include <numeric>

#include "runtime/engine/space.hpp"
#include "runtime/ops/bsrmm_tiling.hpp"
#include "tests/support/sandbox.hpp"
#include "tuner/workloads/values.hpp"

namespace kiln::test {
namespace {

namespace op = ops::bsrmm;

constexpr int dim = 8;
constexpr int block_values = dim * dim;

/// Its parameter is a config, which its calls use whatever their problem.
class EachBsrmm : public testing::TestWithParam<op::Knobs> {
 protected:
  void SetUp() override {
    const Architecture& architecture = device_.info().architecture;
    if (GetParam().matrix != 0 && !architecture.has_matrix_tile()) GTEST_SKIP() << "no matrix instructions";
    op::Knobs knobs = GetParam();
    if (knobs.stages > 0) knobs.threads = architecture.wave_size;
    if (knobs.stages > 0 && knobs.matrix == 0) knobs.column_lanes = architecture.wave_size / 8;
    const Problem problem = op::operation()
                                .parse_problem(
                                    "type=f32 index=i32 block=8 a=row b=column c=column align=16 n=128 "
                                    "rows=64 row_length=64 reuse=high")
                                .value();
    ASSERT_TRUE(op::Tiling::is_legal(problem, knobs, architecture));
    variant_ = {problem,
                {config_of(knobs), ConfigSource::given},
                executor(handle_).load(Space(problem, architecture).kernels(config_of(knobs)))};
    executor(handle_).force(&variant_);
  }

  bool has_large_gpu() const {
    return !on_emulator() && device_.info().memory_bytes >= std::size_t{40} << 30;
  }

  void copy(float* destination, const float* source, std::size_t count) const {
    check(kiln_memcpy(handle_.get(), destination, source, count * sizeof(float)));
  }

  /// Block row i has one block, of ones, in the column of the same number. B's elements are their row's
  /// number plus their column's, modulo a prime.
  void expect_block_diagonal(int block_rows, int n) const {
    std::vector<int> offsets(static_cast<std::size_t>(block_rows) + 1);
    std::ranges::iota(offsets, 0);
    const Buffer<int> indices(handle_, offsets);
    const Buffer<float> ones(handle_, std::vector<float>(offsets.size() * block_values, 1));
    const std::int64_t rows = std::int64_t{block_rows} * dim;
    std::vector<float> values(static_cast<std::size_t>(rows * n));
    std::vector<float> expected(values.size());
    for (std::int64_t first = 0; first < rows * n; first += dim) {
      float sum = 0;
      for (std::int64_t at = first; at < first + dim; ++at)
        sum += values.begin()[at] = static_cast<float>((at % rows + at / rows) % 1009);
      std::fill_n(expected.begin() + first, dim, sum);
    }
    const Buffer<float> b(handle_, values);
    Buffer<float> c(handle_, values);
    bsrmm(handle_, 1,
          bsr(block_rows, block_rows, block_rows, dim, indices.data(), indices.data(), ones.data()),
          column_major(b.data(), rows, n), 0, column_major(c.data(), rows, n));
    EXPECT_TRUE(c.download(handle_) == expected);
  }

  const Handle handle_;
  Device& device_ = executor(handle_).device();
  Variant variant_{};
};

INSTANTIATE_TEST_SUITE_P(
    Algorithm, EachBsrmm,
    testing::Values(op::Knobs{.rows = 4, .columns = 4, .split = 8, .vector = 4},
                    op::Knobs{.pack = 1, .rows = 4, .columns = 4, .vector = 4, .rows_first = 1},
                    op::Knobs{.matrix = 1, .columns = 2, .vector = 4, .rows_first = 1},
                    op::Knobs{.stages = 2, .rows = 4, .columns = 4, .split = 4, .vector = 4},
                    op::Knobs{
                        .matrix = 1, .pack = 1, .stages = 3, .columns = 2, .vector = 4, .rows_first = 1}),
    [](const auto& knobs) {
      return fmt::format("matrix{}_pack{}_stages{}", knobs.param.matrix, knobs.param.pack,
                         knobs.param.stages);
    });

TEST_P(EachBsrmm, NaNAndInfinityReachOnlyTheElementsThatUseThem) {
  const Buffer<int> offsets(handle_, {0, 1, 1, 2});
  const Buffer<int> columns(handle_, {1, 2});
  const Buffer<float> ones(handle_, std::vector<float>(2 * block_values, 1));
  std::vector<float> values(3 * dim, 1);
  values.front() = NAN;
  values.back() = INFINITY;
  const Buffer<float> b(handle_, values);
  Buffer<float> c(handle_, std::vector<float>(3 * dim, NAN));
  bsrmm(handle_, 1, bsr(3, 3, 2, dim, offsets.data(), columns.data(), ones.data()),
        column_major(b.data(), 3 * dim, 1), 0, column_major(c.data(), 3 * dim, 1));
  std::vector<float> expected(3 * dim, 0);
  std::fill_n(expected.begin(), dim, dim);
  std::fill_n(expected.rbegin(), dim, INFINITY);
  EXPECT_EQ(c.download(handle_), expected);
}

TEST_P(EachBsrmm, ACapturedCallGivesTheSameBitsOnEveryReplay) {
  KILN_SKIP_WITHOUT_CAPTURE();
  constexpr int block_rows = 20;
  constexpr int n = 9;
  // Two rows are long enough to be shared among lanes.
  std::vector<int> offsets{0};
  for (int row = 0; row < block_rows; ++row) offsets.push_back(offsets.back() + (row % 10 == 3 ? 300 : 2));
  tuner::Random random(1);
  const Buffer<int> row_offsets(handle_, offsets);
  const Buffer<int> columns(handle_, std::vector<int>(static_cast<std::size_t>(offsets.back())));
  const Buffer<float> a(handle_, tuner::random_values<float>(offsets.back() * block_values, random));
  const Buffer<float> b(handle_, tuner::random_values<float>(dim * n, random));
  Buffer<float> c(handle_, block_rows * dim * n);
  const auto call = [&] {
    bsrmm(handle_, 1, bsr(block_rows, 1, offsets.back(), dim, row_offsets.data(), columns.data(), a.data()),
          column_major(b.data(), dim, n), 0, column_major(c.data(), block_rows * dim, n));
  };
  call();
  const std::vector<float> first = c.download(handle_);
  const Resource stream = device_.create_stream();
  handle_.set_stream(stream.get());
  const Resource graph = device_.capture(stream.get(), call);
  for (int replay = 0; replay < 5; ++replay) {
    c.upload(handle_, std::vector<float>(first.size()));
    device_.replay(graph, stream.get());
    EXPECT_EQ(c.download(handle_), first);
  }
  handle_.set_stream(nullptr);
}

TEST_P(EachBsrmm, RowsAndColumnsPassTheGridsLimits) {
  if (on_emulator()) GTEST_SKIP() << "needs a GPU";
  // These take several launches: past 65,535 thread blocks in y, or for a staged config past 2^21 in x.
  expect_block_diagonal(2'200'000, 1);
  expect_block_diagonal(1, 1'100'000);
}

TEST_P(EachBsrmm, OffsetsPass32Bits) {
  if (!has_large_gpu()) GTEST_SKIP() << "needs a GPU of 40 GiB";
  // All three matrices lie in one array: A's last block and the second columns of B and C are far out.
  // Four of these tests may run at once, so only a larger GPU has room for 2^32.
  const int bits = device_.info().memory_bytes >= std::size_t{72} << 30 ? 32 : 31;
  const std::int64_t far = (std::int64_t{1} << bits) + block_values;
  const auto last_block = static_cast<int>(far / block_values);
  Buffer<float> all(handle_, static_cast<std::size_t>(far + 2 * block_values));
  const std::vector<float> twos(block_values, 2);
  const std::vector<float> threes(dim, 3);
  float* b = all.data() + block_values;
  float* c = b + dim;
  copy(all.data() + far, twos.data(), block_values);
  copy(b, twos.data(), dim);
  copy(b + far, threes.data(), dim);
  const Buffer<int> offsets(handle_, {last_block, last_block + 1});
  Buffer<int> columns(handle_, static_cast<std::size_t>(last_block) + 1);
  device_.fill(columns.data(), 0, columns.size() * sizeof(int), nullptr);
  bsrmm(handle_, 1, bsr(1, 1, last_block + 1, dim, offsets.data(), columns.data(), all.data()),
        column_major(b, dim, 2, far), 0, column_major(c, dim, 2, far));
  std::vector<float> result(dim);
  copy(result.data(), c, dim);
  EXPECT_THAT(result, testing::Each(32));
  copy(result.data(), c + far, dim);
  EXPECT_THAT(result, testing::Each(48));
}

TEST(Bsrmm, ARowOfARowMajorMatrixMayLiePast32Bits) {
  if (!has_room_for_gibibytes(8)) GTEST_SKIP() << "needs a large GPU";
  const Handle handle;
  constexpr std::int64_t stride = std::int64_t{1} << 27;
  constexpr int rows = 32;
  constexpr int n = 16;
  Buffer<Half> both(handle, rows * stride);
  const std::vector<Half> twos(rows * rows, Half(2));
  const Buffer<Half> a(handle, twos);
  for (int row = 0; row < rows; ++row)
    check(kiln_memcpy(handle.get(), both.data() + row * stride, twos.data(), n * sizeof(Half)));
  const Buffer<std::int64_t> indices(handle, {0, 1});
  bsrmm(handle, 1, bsr(1, 1, 1, rows, indices.data(), indices.data(), a.data()),
        row_major(both.data(), rows, n, stride), 0, row_major(both.data() + n, rows, n, stride));
  Half last{};
  check(kiln_memcpy(handle.get(), &last, both.data() + (rows - 1) * stride + 2 * n - 1, sizeof(last)));
  EXPECT_EQ(static_cast<float>(last), 4 * rows);
}

TEST(Bsrmm, BIsPackedOnlyIfAUsesItOften) {
  const auto packs = [](std::int64_t block_columns) {
    const untyped::Bsr a{1000,
                         block_columns,
                         8000,
                         1,
                         nullptr,
                         nullptr,
                         nullptr,
                         kiln_datatype_f32_r,
                         kiln_indextype_i32,
                         kiln_direction_row,
                         kiln_index_base_zero};
    const auto dense = [](std::int64_t rows) {
      return packed(rows, 64, nullptr, element_types[0], kiln_order_column);
    };
    const Space space(op::problem_of({kiln_operation_none, {}, a, dense(block_columns), {}, dense(1000)}),
                      architecture_named("sm_90"));
    return std::ranges::any_of(space.configs(),
                               [](const Config& config) { return knobs_of<op::Knobs>(config).pack != 0; });
  };
  EXPECT_TRUE(packs(1000));
  EXPECT_FALSE(packs(1'000'000));
}

TEST(Bsrmm, MismatchedShapesAndTypesAreNamedAndNothingIsWritten) {
  const Handle handle;
  const Buffer<int> indices(handle, {0, 1});
  Buffer<float> values(handle, {1, 2, 3, 4});
  const auto a = bsr(1, 1, 1, 2, indices.data(), indices.data(), values.data());
  const auto square = row_major(values.data(), 2, 2);
  EXPECT_THAT(error_of([&] { bsrmm(handle, 1, a, row_major(values.data(), 1, 2), 0, square); }),
              AllOf(HasSubstr("invalid_size"), HasSubstr("A is 2 x 2 and op(B) is 1 x 2")));
  EXPECT_THAT(error_of([&] { bsrmm(handle, 1, a, batched(square, 2, 0), 0, square); }),
              AllOf(HasSubstr("not_implemented"), HasSubstr("B has 2 batches")));
  EXPECT_THAT(error_of([&] { bsrmm(handle, 1, a, square, 0, row_major(values.data(), 2, 1)); }),
              AllOf(HasSubstr("invalid_size"), HasSubstr("C's 2 x 1")));
  auto halves = square;
  halves.matrix.type = kiln_datatype_f16_r;
  EXPECT_THAT(error_of([&] { bsrmm(handle, 1, a, halves, 0, square); }),
              AllOf(HasSubstr("not_implemented"), HasSubstr("B is f16")));
  EXPECT_THAT(values.download(handle), ElementsAre(1, 2, 3, 4));
}

}  // namespace
}  // namespace kiln::test
