// What random small reductions do not reach.
#include <numeric>
#include <set>

#include "runtime/engine/space.hpp"
#include "runtime/ops/reduce_tiling.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/targets.hpp"
#include "tuner/random.hpp"

namespace kiln::test {
namespace {

namespace op = ops::reduce;
using untyped::Reduction;

Problem problem_of(Reduction reduction, const ElementType& type, std::int64_t n, std::int64_t batch,
                   std::int64_t increment = 1) {
  const untyped::Vectors x{nullptr, type.datatype, n, increment, batch, n};
  return op::problem_of({reduction, x, x, {nullptr, type.bytes, true}});
}

TEST(Reduce, Nrm2NeitherOverflowsNorUnderflows) {
  const Handle handle;
  const auto norm = [&]<class T>(const std::vector<T>& values) {
    const Buffer<T> x(handle, values);
    return nrm2(handle, elements(x.data(), std::ssize(values)));
  };
  EXPECT_FLOAT_EQ(norm(std::vector{1e20F}), 1e20F);
  EXPECT_FLOAT_EQ(norm(std::vector{1e-30F}), 1e-30F);
  EXPECT_EQ(norm(std::vector{INFINITY, INFINITY}), INFINITY);
  EXPECT_THAT(norm(std::vector{INFINITY, NAN, 1.0F}), testing::IsNan());
  EXPECT_EQ(norm(std::vector{0x3p1021, 0x4p1021, 1e-300}), 0x5p1021);
  EXPECT_EQ(norm(std::vector{0x3p-1074, 0x4p-1074}), 0x5p-1074);
  // One of these is scaled and the other is not.
  EXPECT_EQ(norm(std::vector{0x3p-452, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0x4p-452}), 0x5p-452);
  EXPECT_EQ(norm(std::vector{0x3p448, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0x5p448, 0x4p448, 0x5p448, 0x5p448}),
            0xap448);
}

TEST(Reduce, ALongSumOfF32IsAccurateUnderEveryConfig) {
  // The emulator has one compute unit, so its lanes sum about as many terms each.
  const std::int64_t n = on_emulator() ? 1 << 20 : 1 << 28;
  const Handle handle;
  Executor& inside = executor(handle);
  tuner::Random random(1);
  std::vector<float> values(static_cast<std::size_t>(n));
  std::ranges::generate(values, [&] { return static_cast<float>(random.below(1 << 24)) * 0x1p-24F; });
  const double exact = std::accumulate(values.begin(), values.end(), 0.0);
  const Buffer<float> drawn(handle, values);
  // Equal terms round the same way each time, which is the worst case.
  const Buffer<float> equal(handle, std::vector<float>(values.size(), 0.1F));
  const Space space(problem_of(Reduction::asum, element_types[0], 1 << 28, 1), device_info().architecture);
  const std::vector<Config> configs = space.configs();
  ASSERT_GT(configs.size(), 100U);
  for (std::size_t i = 0; i < configs.size(); i += on_emulator() ? 29 : 1) {
    const Variant variant{
        space.problem(), {configs[i], ConfigSource::given}, inside.load(space.kernels(configs[i]))};
    inside.force(&variant);
    EXPECT_NEAR(asum(handle, elements(drawn.data(), n)) / exact, 1, 1e-6)
        << space.operation().to_text(configs[i]);
    EXPECT_NEAR(asum(handle, elements(equal.data(), n)) / (double{0.1F} * static_cast<double>(n)), 1, 1e-6);
  }
}

TEST(Reduce, LengthsPass31BitsAndBatchesReachTenMillion) {
  if (!has_room_for_gibibytes(8)) GTEST_SKIP() << "needs a large GPU";
  const Handle handle;
  constexpr std::int64_t n = (std::int64_t{1} << 31) + 5;
  Buffer<float> x(handle, n);
  executor(handle).device().fill(x.data(), 0, n * sizeof(float), nullptr);
  const float last[] = {3, -4};
  check(kiln_memcpy(handle.get(), x.data() + n - 2, last, sizeof(last)));
  EXPECT_EQ(iamax(handle, elements(x.data(), n)), n);
  EXPECT_EQ(nrm2(handle, elements(x.data(), n)), 5);
  EXPECT_EQ(dot(handle, elements(x.data(), n, -1), elements(x.data() + n - 1, n, 0)), 4);
  EXPECT_EQ(asum(handle, elements(x.data(), 2, n - 1)), 4);

  constexpr int batch = 10'000'001;
  std::vector<float> values(batch + 1);
  std::ranges::iota(values, -5'000'000);
  check(kiln_memcpy(handle.get(), x.data(), values.data(), values.size() * sizeof(float)));
  std::vector<float> sums(batch);
  asum(handle, strided_batch(elements(x.data(), 2), batch, 1), to_host(sums.data()));
  for (std::size_t i = 0; i < sums.size(); ++i)
    ASSERT_EQ(sums[i], std::abs(values[i]) + std::abs(values[i + 1])) << i;
}

TEST(Reduce, ThreadBlocksTakeFurtherVectorsAndJoinMorePartsThanTheyHaveThreads) {
  const Handle handle;
  Executor& inside = executor(handle);
  const Space space(problem_of(Reduction::asum, element_types[0], 1 << 16, 1), device_info().architecture);
  // More parts than the tuner would give the emulator's one compute unit.
  const Config config = config_of(op::Knobs{.threads = 64, .lanes = 64, .grid = 200});
  const Variant variant{space.problem(), {config, ConfigSource::given}, inside.load(space.kernels(config))};
  inside.force(&variant);
  std::vector<float> values(on_emulator() ? 12'000 : Extent::most_blocks_in_x + 9);
  std::ranges::iota(values, 0);
  const Buffer<float> x(handle, values);
  EXPECT_EQ(asum(handle, elements(x.data(), 12'000)), 71'994'000);
  if (on_emulator()) return;
  std::vector<float> sums(values.size());
  asum(handle, strided_batch(elements(x.data(), 1), std::ssize(sums), 1), to_host(sums.data()));
  EXPECT_TRUE(sums == values);
}

/// Sums long enough to be split among thread blocks, which is what needs workspace.
class ReduceWorkspace : public testing::Test {
 protected:
  void enqueue(int slot, int length, int batch = 1) {
    asum(handle_, strided_batch(elements(ones_.data(), length), batch, 0), to_device(results_.data() + slot));
  }

  std::vector<float> taken_results(std::size_t count) {
    for (const Resource& stream : streams_) device_.synchronize(stream.get());
    std::vector<float> results = results_.download(handle_);
    results_.upload(handle_, std::vector<float>(results.size()));
    results.resize(count);
    return results;
  }

  const int n_ = on_emulator() ? 20'000 : 4'000'000;
  const int rounds_ = on_emulator() ? 2 : 200;
  const Handle handle_;
  Device& device_ = executor(handle_).device();
  const Resource streams_[2] = {device_.create_stream(), device_.create_stream()};
  const Buffer<float> ones_{handle_, std::vector<float>(static_cast<std::size_t>(2 * n_), 1)};
  Buffer<float> results_{handle_, 400};
};

TEST_F(ReduceWorkspace, SurvivesAChangeOfStreamWithWorkInFlight) {
  std::vector<float> expected;
  for (int call = 0; call < 2 * rounds_; ++call) {
    handle_.set_stream(streams_[call % 2].get());
    enqueue(call, n_ + call);
    expected.push_back(static_cast<float>(n_ + call));
  }
  EXPECT_EQ(taken_results(expected.size()), expected);
}

TEST_F(ReduceWorkspace, SurvivesStreamsThatAreDestroyedWithWorkInFlight) {
  for (int call = 0; call < rounds_; ++call) {
    const Resource stream = device_.create_stream();
    handle_.set_stream(stream.get());
    for (int again = 0; again < (on_emulator() ? 1 : 10); ++again) enqueue(call, n_);
  }
  handle_.set_stream(nullptr);
  // Freeing is the one way to wait for streams that are gone.
  device_.release(device_.allocate(4 << 20));
  EXPECT_THAT(taken_results(static_cast<std::size_t>(rounds_)), testing::Each(n_));
}

TEST_F(ReduceWorkspace, OfTwoGraphsSurvivesLargerCallsAndReplaysAtOnce) {
  KILN_SKIP_WITHOUT_CAPTURE();
  handle_.set_stream(streams_[0].get());
  const Resource first = device_.capture(streams_[0].get(), [&] { enqueue(0, n_); });
  const Resource second = device_.capture(streams_[0].get(), [&] { enqueue(1, n_ - 1); });
  for (int round = 0; round < rounds_; ++round) {
    enqueue(2, 2 * n_, 1 + round % 3);
    device_.replay(first, streams_[0].get());
    device_.replay(second, streams_[1].get());
    enqueue(3, n_ / 2);
    ASSERT_THAT(taken_results(4), ElementsAre(n_, n_ - 1, 2 * n_, n_ / 2));
  }
}

TEST(Reduce, AHostResultWaitsBehindALongQueue) {
  const Handle handle;
  const std::size_t n = on_emulator() ? 1000 : 1 << 28;
  Buffer<float> x(handle, std::vector<float>(n));
  const auto head = elements(x.data(), 1000);
  ASSERT_EQ(asum(handle, head), 0);
  for (int fill = 0; fill < 20; ++fill)
    executor(handle).device().fill(x.data(), fill < 19 ? 0 : 0x40, n * sizeof(float), nullptr);
  EXPECT_FLOAT_EQ(asum(handle, head), 1000 * std::bit_cast<float>(0x40404040));
}

TEST(ReduceDefaults, EveryProblemHasALegalOneAndASweepNeedsFewKernels) {
  for (const char* target : {"sm_90", "gfx90a"}) {
    for (const Reduction reduction : op::reductions) {
      for (const ElementType& type : element_types) {
        for (std::int64_t batch = 1; batch <= 1 << 26; batch *= 4) {
          std::set<std::string> entries;
          for (std::int64_t step = 0; step < 4 * 31; ++step) {
            const std::int64_t n = (std::int64_t{1} << step / 4) + step % 2;
            const Space space(problem_of(reduction, type, n, batch, 1 + step / 2 % 2),
                              architecture_named(target));
            ASSERT_TRUE(space.admit(space.operation().to_text(space.default_config())))
                << space.operation().to_text(space.problem());
            if (step / 2 % 2 == 0) entries.insert(space.kernels(space.default_config()).front().entry);
          }
          EXPECT_LE(entries.size(), 30U);
        }
      }
    }
  }
}

class ReduceTarget : public EachTarget {};
INSTANTIATE_TEST_SUITE_P(Amd, ReduceTarget, testing::Values("gfx90a", "gfx1030"), name_of_target);
INSTANTIATE_TEST_SUITE_P(Nvidia, ReduceTarget, testing::Values("sm_90"), name_of_target);

TEST_P(ReduceTarget, TheDefaultsOfEachTypeNeedNoScratch) {
  for (const Reduction reduction : {Reduction::dot, Reduction::nrm2, Reduction::iamin}) {
    for (const ElementType& type : element_types) {
      const bool is_long = (type.position() + static_cast<int>(reduction)) % 2 == 0;
      expect_default_without_scratch(
          problem_of(reduction, type, is_long ? 1 << 24 : 16, is_long ? 1 : 1 << 24));
    }
  }
}

}  // namespace
}  // namespace kiln::test
