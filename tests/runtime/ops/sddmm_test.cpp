#include "runtime/ops/sddmm.hpp"

#include <cmath>
#include <numeric>
#include <set>

#include "runtime/engine/space.hpp"
#include "runtime/ops/operands.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/small_sddmm.hpp"

namespace kiln::test {
namespace {

class Sddmm : public testing::Test {
 protected:
  const Handle handle_;
  SmallSddmm small_{handle_};
};

TEST_F(Sddmm, ScalesTheProductAndTheOldValue) {
  small_.call(2, -1);
  EXPECT_THAT(small_.result(), ElementsAre(-78, -166, -222));
}

TEST_F(Sddmm, WithKZeroScalesByBeta) {
  const Buffer<std::int64_t> diagonal(handle_, {0, 1, 2, 3, 4});
  Buffer<double> values(handle_, std::vector<double>(5, 1));
  const auto empty = row_major<double>(nullptr, 5, 0);
  sddmm(handle_, INFINITY, empty, transposed(empty), 0.2,
        coo(5, 5, 5, diagonal.data(), diagonal.data(), values.data()));
  EXPECT_EQ(values.download(handle_), std::vector<double>(5, 0.2));
}

TEST_F(Sddmm, AZeroFactorHidesNaN) {
  small_.values.upload(handle_, {NAN, INFINITY, NAN});
  small_.call(1, 0);
  EXPECT_EQ(small_.result(), SmallSddmm::products());
  small_.features.upload(handle_, std::vector<float>(6, NAN));
  small_.call(0, 1);
  small_.call(0, 2);
  EXPECT_THAT(small_.result(), ElementsAre(22, 34, 78));
}

TEST_F(Sddmm, NaNReachesOnlyTheEntriesThatUseIt) {
  small_.features.upload(handle_, {NAN, 2, 3, 4, 5, 6});
  small_.call();
  EXPECT_THAT(small_.result(), ElementsAre(testing::IsNan(), testing::IsNan(), 39));
}

TEST_F(Sddmm, ReadsFactorsOnTheDevice) {
  const Buffer<float> factors(handle_, {2, 1});
  small_.call(on_device(factors.data()), on_device(factors.data() + 1));
  EXPECT_THAT(small_.result(), ElementsAre(122, 234, 378));
}

TEST_F(Sddmm, ConjugatesEitherOperand) {
  using Complex = std::complex<float>;
  const Buffer<Complex> numbers(handle_, {{1, 2}, {3, 5}});
  Buffer<Complex> value(handle_, 1);
  const auto a = row_major(numbers.data(), 1, 1);
  const auto b = row_major(numbers.data() + 1, 1, 1);
  const auto product = [&](DenseView<Complex> left, DenseView<Complex> right) {
    sddmm(handle_, 1, left, right, 0, coo(1, 1, 1, small_.rows.data(), small_.rows.data(), value.data()));
    return value.download(handle_)[0];
  };
  EXPECT_EQ(product(a, b), Complex(-7, 11));
  EXPECT_EQ(product(conjugate_transposed(a), b), Complex(13, -1));
  EXPECT_EQ(product(a, conjugate_transposed(b)), Complex(13, 1));
  EXPECT_EQ(product(conjugate_transposed(a), transposed(conjugate_transposed(b))), Complex(-7, -11));
}

TEST_F(Sddmm, NoEntriesNeedNoArraysAndNoKernel) {
  auto c = coo<float, int>(3, 3, 0, nullptr, nullptr, nullptr);
  sddmm_preprocess(handle_, c);
  sddmm(handle_, 1, small_.a, transposed(small_.a), 0, c);
  EXPECT_FALSE(handle_.last_choice());
}

TEST_F(Sddmm, MismatchedShapesAreNamedAndNothingIsWritten) {
  EXPECT_THAT(error_of([&] { sddmm(handle_, 1, small_.a, small_.a, 0, small_.c); }),
              AllOf(HasSubstr("invalid_size"), HasSubstr("op(A) is 3 x 2 and op(B) is 3 x 2"),
                    HasSubstr("C's 3 x 3")));
  EXPECT_THAT(small_.result(), ElementsAre(100, 200, 300));
}

TEST_F(Sddmm, PreprocessingReportsTheFirstIndexOutOfRange) {
  small_.columns.upload(handle_, {-1, 3, 7});
  EXPECT_THAT(error_of([&] { sddmm_preprocess(handle_, small_.c); }),
              AllOf(HasSubstr("invalid_value"), HasSubstr("entry 1 of C is at (0, 3)")));
  small_.columns.upload(handle_, {1, 2, 2});
  small_.c.matrix.base = kiln_index_base_one;
  EXPECT_THAT(error_of([&] { sddmm_preprocess(handle_, small_.c); }), HasSubstr("entry 0 of C is at (0, 1)"));
}

TEST_F(Sddmm, PaddingStaysPaddingWhenTheMatrixIsTallerThanItsIndicesReach) {
  constexpr std::int64_t tall = std::int64_t{1} << 33;
  small_.rows.upload(handle_, {-1, INT32_MIN, INT32_MAX});
  auto c =
      coo(tall, 3, 3, small_.rows.data(), small_.columns.data(), small_.values.data(), kiln_index_base_one);
  sddmm_preprocess(handle_, c);
  sddmm(handle_, 1, row_major<float>(nullptr, tall, 0), row_major<float>(nullptr, 0, 3), 2, c);
  EXPECT_THAT(small_.result(), ElementsAre(100, 200, 600));
}

TEST_F(Sddmm, IndicesMayChangeAfterPreprocessing) {
  sddmm_preprocess(handle_, small_.c);
  small_.rows.upload(handle_, {2, -1, 0});
  small_.columns.upload(handle_, {2, 0, 0});
  small_.call();
  EXPECT_THAT(small_.result(), ElementsAre(61, 200, 5));
}

TEST_F(Sddmm, ALongSumIsWhole) {
  constexpr int k = 40'000;
  const Buffer<float> ones(handle_, std::vector<float>(3 * k, 1));
  const auto a = row_major(ones.data(), 3, k);
  sddmm(handle_, 1, a, transposed(a), 0, small_.c);
  EXPECT_THAT(small_.result(), ElementsAre(k, k, k));
}

TEST_F(Sddmm, OffsetsPass32Bits) {
  if (on_emulator() || device_info().memory_bytes < std::size_t{24} << 30)
    GTEST_SKIP() << "needs a GPU of 24 GiB";
  constexpr std::int64_t leading = (std::int64_t{1} << 31) + 4;
  Buffer<float> wide(handle_, 2 * leading + 2);
  for (int row = 0; row < 3; ++row)
    check(kiln_memcpy(handle_.get(), wide.data() + row * leading, small_.features.data() + 2 * row,
                      2 * sizeof(float)));
  small_.a = row_major(wide.data(), 3, 2, leading);
  small_.call();
  EXPECT_EQ(small_.result(), SmallSddmm::products());
}

/// The kernels that defaults compile for these calls.
class DefaultKernels {
 public:
  void add(const ElementType& type, std::int64_t k, std::int64_t rows, std::int64_t entries,
           kiln_order order = kiln_order_row) {
    const untyped::Dense a{rows, k, order == kiln_order_row ? k : rows, nullptr, type.datatype, order};
    const untyped::Sparse c = coo<float, int>(rows, rows, entries, nullptr, nullptr, nullptr).matrix;
    const Problem problem = ops::sddmm::problem_of(
        {kiln_operation_none, kiln_operation_transpose, {}, a, a, {}, c, type.datatype});
    const Operation& operation = *problem.operation;
    const Space space(problem, architecture_named("sm_90"));
    EXPECT_TRUE(space.admit(operation.to_text(space.default_config()))) << operation.to_text(problem);
    for (const KernelSource& kernel : space.kernels(space.default_config())) entries_.insert(kernel.entry);
  }

  std::size_t count() const { return entries_.size(); }

 private:
  std::set<std::string> entries_;
};

TEST(SddmmDefaults, ASweepOfKNeedsFewKernels) {
  for (const ElementType& type : element_types) {
    for (const kiln_order order : {kiln_order_row, kiln_order_column}) {
      for (const std::int64_t entries : {10, 100'000, 10'000'000}) {
        DefaultKernels kernels;
        for (int k = 0; k <= 1030; ++k) kernels.add(type, k, entries / 100, entries, order);
        EXPECT_LE(kernels.count(), 40U) << type.name;
      }
    }
  }
}

TEST(SddmmDefaults, DriftingSizesNeedFewKernels) {
  DefaultKernels kernels;
  for (int batch = 0; batch < 1000; ++batch)
    kernels.add(element_types[0], 64, 10'000 + 30 * batch, 100'000 + 300 * (batch * 7 % 1000));
  EXPECT_LE(kernels.count(), 5U);
}

}  // namespace
}  // namespace kiln::test
