// What must hold under each way of exchanging values, and that random small solves do not reach.
#include <numeric>

#include "runtime/engine/space.hpp"
#include "runtime/ops/bsrsm_tiling.hpp"
#include "tests/support/sandbox.hpp"
#include "tuner/measure/cold_timer.hpp"
#include "tuner/workloads/bsrsm.hpp"

namespace kiln::test {
namespace {

namespace op = ops::bsrsm;

/// Each block row but the first has a block left of the diagonal.
template <class T>
struct Chain {
  Chain(const Handle& handle, int rows, int dim, const std::vector<T>& values)
      : offsets(handle, counted(rows + 1, [](int row) { return std::max(2 * row - 1, 0); })),
        columns(handle, counted(2 * rows - 1, [](int block) { return block / 2; })),
        blocks(handle, values),
        triangle(lower(bsr(rows, rows, 2 * rows - 1, dim, offsets.data(), columns.data(), blocks.data()))),
        analysis(handle, triangle) {}

  static std::vector<int> counted(int count, int (*value_of)(int)) {
    std::vector<int> values(static_cast<std::size_t>(count));
    std::ranges::generate(values, [&, next = 0]() mutable { return value_of(next++); });
    return values;
  }

  Buffer<int> offsets;
  Buffer<int> columns;
  Buffer<T> blocks;
  TriangleView<T> triangle;
  Analysis analysis;
};

class EachBsrsm : public testing::TestWithParam<op::Exchange> {
 protected:
  /// Makes calls use this exchange, with small tiles so that blocks have several strips.
  void force(const char* type, int dim, const Problem* known = nullptr) {
    const std::string text = fmt::format(
        "type={} block={} triangle=lower a=row x=column align=4 n=1 rows=256 levels=4 width=1 row_length=4 "
        "longest_row=4",
        type, dim);
    Problem problem = known ? *known : op::operation().parse_problem(text).value();
    if (!known) problem.traits[op::trait::align] = element_type_at(problem[op::trait::type]).alignment();
    const Config config = config_of(op::Knobs{.tile = std::min(dim, 2),
                                              .split = 4,
                                              .threads = 256,
                                              .exchange = static_cast<int>(GetParam()),
                                              .lead = 1});
    const Space space(problem, device_.info().architecture);
    ASSERT_TRUE(space.admit(op::operation().to_text(config)));
    variant_ = {problem, {config, ConfigSource::given}, executor(handle_).load(space.kernels(config))};
    executor(handle_).force(&variant_);
  }

  template <class T>
  std::vector<T> solved(const Chain<T>& chain, const std::vector<T>& right_side) const {
    Buffer<T> x(handle_, right_side);
    const std::int64_t m =
        chain.triangle.triangle.matrix.block_rows * chain.triangle.triangle.matrix.block_dim;
    const auto view = column_major(x.data(), m, std::ssize(right_side) / m);
    bsrsm(handle_, chain.analysis, 1, chain.triangle, view, view);
    return x.download(handle_);
  }

  /// The upper bits of each column's first element are all ones but for one, or for none.
  template <class T, class Bits>
  void expect_every_nan_to_arrive(const char* type) {
    force(type, 1);
    std::vector<T> right_sides;
    for (int cleared = 0; cleared <= std::numeric_limits<T>::digits - 1; ++cleared)
      right_sides.insert(right_sides.end(),
                         {std::bit_cast<T>(static_cast<Bits>(~(Bits{1} << cleared >> 1))), 1, 1});
    EXPECT_THAT(solved(Chain<T>(handle_, 3, 1, {1, 1, 1, 1, 1}), right_sides),
                testing::Each(testing::IsNan()));
  }

  const Handle handle_;
  Device& device_ = executor(handle_).device();
  Variant variant_{};
};

INSTANTIATE_TEST_SUITE_P(Exchange, EachBsrsm,
                         testing::Values(op::Exchange::global, op::Exchange::both, op::Exchange::shared),
                         [](const auto& exchange) {
                           return std::to_string(static_cast<int>(exchange.param));
                         });

TEST_P(EachBsrsm, NoNaNPassesForAValueThatIsNotYetSolved) {
  expect_every_nan_to_arrive<float, std::uint32_t>("f32");
  expect_every_nan_to_arrive<double, std::uint64_t>("f64");
}

TEST_P(EachBsrsm, PivotsAtBothEndsOfTheRangeDivideRightly) {
  force("f32", 1);
  EXPECT_THAT(
      solved(Chain<float>(handle_, 3, 1, {0x1p-149F, 0, 0x1p127F, 0, -0x1p-127F}), {0x3p-149F, 0x1p126F, 1}),
      ElementsAre(3, 0.5, -0x1p127));
  EXPECT_THAT(solved(Chain<float>(handle_, 2, 1, {INFINITY, 1, 1}), {1, -INFINITY}),
              ElementsAre(0, -INFINITY));
  using Complex = std::complex<double>;
  force("c64", 1);
  EXPECT_THAT(solved(Chain<Complex>(handle_, 2, 1, {{0x1p-1074, 0x1p-1074}, 0, {0x1p1020, -0x1p1020}}),
                     {0x1p-1073, 0x1p1021}),
              ElementsAre(Complex(1, -1), Complex(1, 1)));
  EXPECT_THAT(solved(Chain<Complex>(handle_, 2, 1, {HUGE_VAL, 1, {1, -HUGE_VAL}}), {1, 1}),
              ElementsAre(0.0, 0.0));
}

TEST_P(EachBsrsm, ACapturedSolveFollowsNewValuesAndOutlivesItsAnalysis) {
  KILN_SKIP_WITHOUT_CAPTURE();
  force("f64", 1);
  Chain<double> chain(handle_, 3, 1, {1, 1, 1, 1, 1});
  Buffer<double> b(handle_, {1, 3, 5});
  Buffer<double> x(handle_, 3);
  const Resource stream = device_.create_stream();
  handle_.set_stream(stream.get());
  const Resource graph = device_.capture(stream.get(), [&] {
    bsrsm(handle_, chain.analysis, 1, chain.triangle, column_major(b.data(), 3, 1),
          column_major(x.data(), 3, 1));
  });
  const auto replayed = [&](const std::vector<double>& a, const std::vector<double>& right_side) {
    chain.blocks.upload(handle_, a);
    b.upload(handle_, right_side);
    device_.replay(graph, stream.get());
    return x.download(handle_);
  };
  EXPECT_THAT(replayed({2, 1, 0, 1, 4}, {2, 3, 14}), ElementsAre(1, 2, 3));
  EXPECT_EQ(chain.analysis.zero_pivot(handle_), 1);
  EXPECT_THAT(replayed({1, 1, 1, 1, 1}, {4, 9, 11}), ElementsAre(4, 5, 6));
  EXPECT_EQ(chain.analysis.zero_pivot(handle_), std::nullopt);
  check(kiln_bsrsm_clear(handle_.get(), chain.analysis.get()));
  EXPECT_THAT(replayed({1, 2, 1, 2, 1}, {7, 22, 25}), ElementsAre(7, 8, 9));
  handle_.set_stream(nullptr);
}

TEST_P(EachBsrsm, ManySolvesBesideABusyStreamGiveTheSameBits) {
  const int solves = on_emulator() ? 10 : 10'000;
  const bool is_small = on_emulator() || GetParam() == op::Exchange::shared;
  const Resource stream = device_.create_stream();
  handle_.set_stream(stream.get());
  const tuner::WorkloadFamily& family = tuner::bsrsm_family();
  const auto workload = family.create(
      handle_, family.completed({{"matrix", is_small ? "levels:500:12:5:20" : "levels:8000:12:5:20"},
                                 {"type", "c64"},
                                 {"block", "3"},
                                 {"n", "2"}}));
  const Problem problem = workload->problem();
  force("c64", 3, &problem);
  ASSERT_FALSE(workload->verify().failure);

  const Handle other;
  const Resource busy_stream = device_.create_stream();
  other.set_stream(busy_stream.get());
  tuner::ColdTimer reader(executor(other));
  const untyped::Dense& x = tuner::bsrsm_operands(*workload)->x;
  std::vector<std::byte> first(static_cast<std::size_t>(x.rows * x.columns) * sizeof(std::complex<double>));
  std::vector<std::byte> latest = first;
  device_.copy_and_wait(first.data(), x.values, first.size(), stream.get());
  for (int solve = 0; solve < solves; ++solve) {
    // The read takes longer than a solve, so the other stream never runs dry.
    reader.read_memory();
    device_.fill(const_cast<void*>(x.values), 0, first.size(), stream.get());
    workload->call();
    device_.copy_and_wait(latest.data(), x.values, latest.size(), stream.get());
    ASSERT_EQ(std::memcmp(latest.data(), first.data(), first.size()), 0) << "solve " << solve;
  }
  other.synchronize();
  handle_.set_stream(nullptr);
}

TEST_P(EachBsrsm, ColumnsPassAGridsHeightAndOffsetsPass32Bits) {
  if (on_emulator()) GTEST_SKIP() << "too large for the emulator";
  force("f32", 1);
  const Chain<float> chain(handle_, 2, 1, {1, 1, 1});
  std::vector<float> right_sides(2 * (Extent::most_blocks_in_x + 3));
  std::ranges::iota(right_sides, 0);
  std::vector<float> expected = right_sides;
  for (std::size_t at = 1; at < expected.size(); at += 2) expected[at] = 1;
  EXPECT_TRUE(solved(chain, right_sides) == expected);

  constexpr std::int64_t stride = (std::int64_t{1} << 31) + 5;
  if (!has_room_for_gibibytes(8)) return;
  Buffer<float> far(handle_, stride + 2);
  float pair[] = {3, 10};
  for (const std::int64_t at : {std::int64_t{0}, stride})
    check(kiln_memcpy(handle_.get(), far.data() + at, pair, sizeof(pair)));
  const auto view = column_major(far.data(), 2, 2, stride);
  bsrsm(handle_, chain.analysis, 1, chain.triangle, view, view);
  check(kiln_memcpy(handle_.get(), pair, far.data() + stride, sizeof(pair)));
  EXPECT_THAT(pair, ElementsAre(3, 7));
}

TEST(Bsrsm, ColumnsAreSolvedInTurnsWhereMemoryIsShort) {
  const Handle handle;
  auto& memory_bytes = const_cast<std::size_t&>(executor(handle).device().info().memory_bytes);
  const tuner::WorkloadFamily& family = tuner::bsrsm_family();
  for (const char* order : {"row", "column"}) {
    const auto workload = family.create(
        handle,
        family.completed({{"matrix", "levels:200:4:2:2"}, {"block", "2"}, {"n", "83"}, {"b-order", order}}));
    // Enough for about 40 columns at a time.
    const std::size_t real = std::exchange(memory_bytes, 64 * 40 * 500 * sizeof(float));
    const tuner::Verdict verdict = workload->verify();
    memory_bytes = real;
    EXPECT_FALSE(verdict.failure) << order;
  }
}

TEST(Bsrsm, AVeryLongChainEnds) {
  const int rows = on_emulator() ? 3000 : 1'000'000;
  const Handle handle;
  const Chain<float> chain(handle, rows, 1, std::vector<float>(static_cast<std::size_t>(2 * rows - 1), 1));
  std::vector<float> odd(static_cast<std::size_t>(rows));
  std::vector<float> expected(odd.size());
  std::ranges::iota(expected, 1);
  std::ranges::transform(expected, odd.begin(), [](float value) { return 2 * value - 1; });
  Buffer<float> x(handle, odd);
  const auto view = column_major(x.data(), rows, 1);
  bsrsm(handle, chain.analysis, 1, chain.triangle, view, view);
  EXPECT_TRUE(x.download(handle) == expected);
}

}  // namespace
}  // namespace kiln::test
