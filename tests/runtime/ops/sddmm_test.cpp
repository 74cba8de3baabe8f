#include <cmath>
#include <numeric>

#include "runtime/ops/sddmm_tiling.hpp"
#include "tests/support/sandbox.hpp"
#include "tests/support/small_sddmm.hpp"
#include "tuner/given_variant.hpp"

namespace kiln::test {
namespace {

class Sddmm : public testing::Test {
 protected:
  /// For the problem of the handle's last call, which is too small for a default to pack.
  void force_packing(const Handle& handle) {
    const Problem problem = executor(handle).last_variant()->problem;
    packing_ = tuner::load_given_variant(
        executor(handle), problem,
        problem.operation->to_text(config_of(ops::sddmm::Knobs{.pack = ops::sddmm::pack_all})));
    executor(handle).force(&packing_);
  }

  Variant packing_;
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

TEST_F(Sddmm, MismatchedTypesAreNamedAndNothingIsWritten) {
  const auto error_with = [&](kiln_datatype a_type, kiln_datatype b_type, kiln_datatype c_type) {
    DenseView<float> a = small_.a;
    DenseView<float> b = transposed(a);
    SparseView<float> c = small_.c;
    a.matrix.type = a_type;
    b.matrix.type = b_type;
    c.matrix.type = c_type;
    return error_of([&] { sddmm(handle_, 1, a, b, 0, c); });
  };
  EXPECT_THAT(error_with(kiln_datatype_f16_r, kiln_datatype_bf16_r, kiln_datatype_f32_r),
              AllOf(HasSubstr("not_implemented"), HasSubstr("A is f16 and B is bf16")));
  EXPECT_THAT(error_with(kiln_datatype_f16_r, kiln_datatype_f16_r, kiln_datatype_bf16_r),
              AllOf(HasSubstr("not_implemented"),
                    HasSubstr("C is bf16, but with A and B in f16 it must be f16 or f32")));
  EXPECT_THAT(error_with(kiln_datatype_f32_r, kiln_datatype_f32_r, kiln_datatype_f16_r),
              HasSubstr("C is f16, but with A and B in f32 it must be f32"));
  EXPECT_THAT(small_.result(), ElementsAre(100, 200, 300));
}

TEST_F(Sddmm, SumsHalvesInFloat) {
  // In f16 the sum would stop growing at 2048.
  constexpr int k = 4099;
  const Buffer<Half> ones(handle_, std::vector<Half>(3 * k, Half(1)));
  const auto a = row_major(ones.data(), 3, k);
  sddmm(handle_, 1, a, transposed(a), 0, small_.c);
  EXPECT_THAT(small_.result(), ElementsAre(k, k, k));
  Buffer<Half> narrow(handle_, 1);
  sddmm(handle_, 1, a, transposed(a), 0,
        coo(3, 3, 1, small_.rows.data(), small_.columns.data(), narrow.data()));
  EXPECT_EQ(static_cast<float>(narrow.download(handle_)[0]), 4100);
}

TEST_F(Sddmm, PreprocessingReportsBadOffsetsAndIndicesInEveryFormat) {
  const auto error_in = [&](auto c) { return error_of([&] { sddmm_preprocess(handle_, c); }); };
  const auto with_offsets = [&](const std::vector<int>& offsets, const std::vector<int>& indices,
                                bool by_rows = true) {
    const Buffer<int> outer(handle_, offsets);
    const Buffer<int> inner(handle_, indices);
    const auto c =
        (by_rows ? csr<float, int, int> : csc<float, int, int>)(3, 3, 3, outer.data(), inner.data(),
                                                                small_.values.data(), kiln_index_base_zero);
    return error_in(batched(c, std::ssize(indices) / 3, 3, 3));
  };
  EXPECT_THAT(with_offsets({1, 2, 3, 3}, {0, 0, 0}),
              HasSubstr("offset 0 of C is 1, but must be the base, 0"));
  EXPECT_THAT(with_offsets({0, 2, 1, 3}, {0, 0, 0}),
              HasSubstr("offset 2 of C is 1, but must be from 2 to 3"));
  EXPECT_THAT(with_offsets({0, 2, 3, 4}, {0, 0, 0}),
              HasSubstr("offset 3 of C is 4, but must be from 3 to 3"));
  EXPECT_THAT(with_offsets({0, 2, 3, 3}, {0, -1, 3}),
              HasSubstr("entry 1 of C is in column -1, outside its 3 x 3"));
  EXPECT_THAT(with_offsets({0, 2, 3, 3}, {0, 0, 0, 0, 0, 3}, false),
              HasSubstr("entry 2 of C's batch 1 is in row 3"));
  const Buffer<int> indices(handle_, {0, -1, 0, 2, 7, 0});
  EXPECT_THAT(error_in(ell(3, 3, 2, indices.data(), small_.features.data())),
              HasSubstr("entry 4 of C is in column 7"));
  EXPECT_THAT(error_in(coo_aos(3, 3, 3, indices.data(), small_.values.data())),
              HasSubstr("entry 2 of C is at (7, 0)"));
}

TEST_F(Sddmm, EntriesThatTheOffsetsDoNotCoverKeepTheirValues) {
  const Buffer<int> offsets(handle_, {1, 2, 2, 2});
  sddmm(handle_, 1, small_.a, transposed(small_.a), 0,
        csr(3, 3, 3, offsets.data(), small_.columns.data(), small_.values.data()));
  EXPECT_THAT(small_.result(), ElementsAre(100, 17, 300));
}

TEST_F(Sddmm, PaddingDoesNotLengthenTheRunsThatPreprocessingMeasures) {
  const Buffer<int> indices(handle_, {0, 0, 1, 1, -1, -1});
  auto c = coo(3, 3, 6, indices.data(), indices.data(), small_.features.data());
  sddmm_preprocess(handle_, c);
  EXPECT_EQ(c.matrix.statistics.value().run_length, 2);
}

TEST_F(Sddmm, OffsetsOutOfOrderReachNoOtherMemory) {
  constexpr int rows = 3000;
  std::vector<int> offsets(rows + 1);
  for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] = static_cast<int>(i * 2654435761U) >> i % 32;
  const Buffer<int> outer(handle_, offsets);
  const Buffer<int> columns(handle_, std::vector<int>(500));
  const Buffer<float> ones(handle_, std::vector<float>(rows, 1));
  Buffer<float> values(handle_, std::vector<float>(500, 7));
  sddmm(handle_, 1, row_major(ones.data(), rows, 1), row_major(ones.data(), 1, 1), 0,
        csr(rows, 1, 500, outer.data(), columns.data(), values.data()));
  EXPECT_THAT(values.download(handle_), testing::Each(testing::AnyOf(1, 7)));
}

TEST_F(Sddmm, ARepeatedCallFollowsItsNewOperands) {
  const Buffer<int> offsets(handle_, {0, 0, 1, 3});
  const Buffer<float> twos(handle_, std::vector<float>(7, 2));
  for (const auto& c : {small_.c, csc(3, 3, 3, offsets.data(), small_.rows.data(), small_.values.data())}) {
    sddmm(handle_, 1, small_.a, transposed(small_.a), 0, c);
    // The second is aligned differently, and so needs another kernel.
    for (const float* a : {twos.data(), twos.data() + 1})
      sddmm(handle_, 1, row_major(a, 3, 2), transposed(small_.a), 1, c);
    EXPECT_THAT(small_.result(), ElementsAre(11 + 28, 17 + 44, 39 + 44));
  }
}

TEST_F(Sddmm, BatchesOutnumberAGridsHeight) {
  constexpr int batches = 66'000;
  std::vector<float> numbers(batches + 1);
  std::ranges::iota(numbers, 0);
  const Buffer<float> features(handle_, numbers);
  Buffer<float> values(handle_, batches);
  // By columns, so that it is packed.
  sddmm(handle_, 1, batched(column_major(features.data(), 1, 2), batches, 1),
        column_major(small_.features.data(), 2, 1), 0,
        batched(coo(1, 1, 1, small_.rows.data(), small_.rows.data(), values.data()), batches, 1));
  numbers.pop_back();
  for (float& number : numbers) number = 3 * number + 2;
  EXPECT_EQ(values.download(handle_), numbers);
}

TEST_F(Sddmm, ACapturedCallPacksItsOperandsAnewOnEachReplay) {
  KILN_SKIP_WITHOUT_CAPTURE();
  Device& device = executor(handle_).device();
  const Resource stream = device.create_stream();
  Handle handle;
  handle.set_stream(stream.get());
  const auto a = column_major(small_.features.data(), 3, 2);
  const auto call = [&] { sddmm(handle, 1, a, transposed(a), 0, small_.c); };
  call();
  handle.synchronize();
  force_packing(handle);
  const Resource graph = device.capture(stream.get(), call);
  small_.features.upload(handle, {1, 3, 5, 2, 4, 6});
  device.replay(graph, stream.get());
  EXPECT_EQ(small_.values.download(handle), SmallSddmm::products());
}

TEST_F(Sddmm, OffsetsPass32Bits) {
  if (!has_room_for_gibibytes(16)) GTEST_SKIP() << "needs a large GPU";
  constexpr std::int64_t far = (std::int64_t{1} << 31) + 4;
  Buffer<float> wide(handle_, 2 * far + 8);
  const auto put = [&](std::int64_t at, const std::vector<float>& values) {
    check(kiln_memcpy(handle_.get(), wide.data() + at, values.data(), values.size() * sizeof(float)));
  };
  for (const int row : {0, 1, 2})
    put(row * far, {2.0F * static_cast<float>(row) + 1, 2.0F * static_cast<float>(row) + 2});
  small_.a = row_major(wide.data(), 3, 2, far);
  small_.call();
  EXPECT_EQ(small_.result(), SmallSddmm::products());

  // The same three vectors as batches, and as rows of a matrix whose rows are near each other.
  const auto first = transposed(row_major(small_.features.data(), 1, 2));
  sddmm(handle_, 1, batched(row_major(wide.data(), 1, 2), 3, far), first, 0,
        batched(coo(1, 1, 1, small_.rows.data(), small_.rows.data(), small_.values.data()), 3, 1));
  EXPECT_THAT(small_.result(), ElementsAre(5, 11, 17));
  const Buffer<int> rows(handle_, {far / 2, 0, far / 4});
  const Buffer<int> zeros(handle_, {0, 0, 0});
  sddmm(handle_, 1, row_major(wide.data(), far / 2 + 1, 2, 4), first, 0,
        coo(far / 2 + 1, 1, 3, rows.data(), zeros.data(), small_.values.data()));
  EXPECT_THAT(small_.result(), ElementsAre(17, 5, 11));

  // With k strided: read in place, and then packed for the first two entries.
  put(0, {1, 3, 5});
  put(2 * far, {2, 4, 6});
  small_.a = column_major(wide.data(), 3, 2, 2 * far);
  small_.call(3);
  force_packing(handle_);
  small_.c.matrix.entries = 2;
  small_.call(1);
  EXPECT_THAT(small_.result(), ElementsAre(11, 17, 3 * 39));
}

}  // namespace
}  // namespace kiln::test
