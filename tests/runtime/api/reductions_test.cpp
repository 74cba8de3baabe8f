// The reductions through the C interface.
#include <complex>

#include "tests/support/command.hpp"

namespace kiln::test {
namespace {

class CReduce : public testing::Test {
 protected:
  /// It lasts as long as the test.
  template <class T>
  const T* upload(std::initializer_list<T> values) {
    const auto buffer = std::make_shared<Buffer<T>>(owner_, std::vector<T>(values));
    kept_.push_back(buffer);
    return buffer->data();
  }

  const Handle owner_;
  kiln_handle handle_ = owner_.get();
  std::vector<Resource> kept_;
  float result_ = 77;
  int index_ = 77;
};

TEST_F(CReduce, ANegativeIncrementWalksDownAndZeroRepeats) {
  const float* x = upload({1.0F, 2.0F});
  const float* y = upload({3.0F, 4.0F});
  for (const auto& [incx, incy, expected] : {std::tuple{-1, 1, 10}, {-1, -1, 11}, {0, 1, 7}, {0, 0, 6}}) {
    check(kiln_sdot(handle_, 2, x, incx, y, incy, &result_));
    EXPECT_EQ(result_, expected) << incx << incy;
  }
}

TEST_F(CReduce, ManyBatchedDotsReachTheHost) {
  const float* ones = upload({1.0F, 1.0F, 1.0F, 1.0F, 1.0F});
  const Buffer<const float*> pointers(owner_, std::vector(32, ones));
  std::vector<float> results(32);
  check(kiln_sdot_batched(handle_, 5, pointers.data(), 1, pointers.data(), 1, 32, results.data()));
  EXPECT_THAT(results, testing::Each(5));
  results.resize(15003);
  check(kiln_sdot_strided_batched_64(handle_, 4, ones, 1, 0, ones, 1, 0, 15003, results.data()));
  EXPECT_THAT(results, testing::Each(4));
}

TEST_F(CReduce, TheFirstOfEqualsWinsAndTheFirstNaNBeforeAll) {
  check(kiln_isamax(handle_, 8, upload<float>({8, -7, 9, 5, 9, 8, 7, 7}), 1, &index_));
  EXPECT_EQ(index_, 3);
  const auto* odd = upload<float>({5, NAN, INFINITY, 8, -NAN});
  check(kiln_isamax(handle_, 5, odd, 1, &index_));
  EXPECT_EQ(index_, 2);
  std::int64_t wide = -1;
  check(kiln_isamin_64(handle_, 3, odd, 2, &wide));
  EXPECT_EQ(wide, 3);
  iamin(owner_, elements(odd, 5), to_host(&index_));
  EXPECT_EQ(index_, 2);
  EXPECT_THAT(error_of([&] { iamax(owner_, elements(odd, 1LL << 31), to_host(&index_)); }),
              HasSubstr("needs indices of 64 bits"));
}

TEST_F(CReduce, AComplexNumberMeasuresAsTheSumOfItsParts) {
  const auto* x = upload<kiln_float_complex>({{3, 4}, {0, 6}});
  check(kiln_scasum(handle_, 1, x, 1, &result_));
  EXPECT_EQ(result_, 7);
  check(kiln_scnrm2(handle_, 1, x, 1, &result_));
  EXPECT_EQ(result_, 5);
  check(kiln_icamax(handle_, 2, x, 1, &index_));
  EXPECT_EQ(index_, 1);
  kiln_float_complex product{};
  check(kiln_cdotu(handle_, 1, x, 1, x + 1, 1, &product));
  EXPECT_THAT(product, testing::FieldsAre(-24, 18));
  check(kiln_cdotc(handle_, 1, x, 1, x + 1, 1, &product));
  EXPECT_THAT(product, testing::FieldsAre(24, 18));
}

TEST_F(CReduce, HalvesAreSummedInF32) {
  const auto* one = upload<kiln_half>({{Half(1).bits}});
  kiln_half sum{};
  check(kiln_hdot(handle_, 5000, one, 0, one, 0, &sum));
  EXPECT_EQ(sum.data, Half(5000).bits);
  const auto* two = upload<kiln_bfloat16>({{BFloat16(2).bits}});
  kiln_bfloat16 other{};
  check(kiln_bfdot(handle_, 1024, two, 0, two, 0, &other));
  EXPECT_EQ(other.data, BFloat16(4096).bits);
}

TEST_F(CReduce, TheExtendedFormsTakeTheirTypesAsArguments) {
  constexpr kiln_datatype f16 = kiln_datatype_f16_r;
  constexpr kiln_datatype f64 = kiln_datatype_f64_r;
  const auto* x = upload<float>({4097, 1, 3, 4});
  const auto* pointers = static_cast<const void*>(upload({x + 2, x}));
  double sums[2] = {};
  check(kiln_dot_ex(handle_, 1, x, f32, 1, x, f32, 1, sums, f64, f64));
  EXPECT_EQ(sums[0], 4097.0 * 4097);
  check(kiln_dotc_batched_ex_64(handle_, 2, pointers, f32, 1, pointers, f32, -1, 2, sums, f64, f64));
  EXPECT_THAT(sums, ElementsAre(24, 8194));
  check(kiln_dot_strided_batched_ex(handle_, 1, x + 2, f32, 1, 1, x + 2, f32, 1, 0, 2, sums, f64, f64));
  EXPECT_THAT(sums, ElementsAre(9, 12));
  check(kiln_nrm2_batched_ex(handle_, 2, pointers, f32, 1, 1, &result_, f32, f32));
  EXPECT_EQ(result_, 5);
  Half norm{};
  check(kiln_nrm2_ex(handle_, 2, upload({Half(30000), Half(40000)}), f16, 1, &norm, f16, f32));
  EXPECT_EQ(norm.bits, Half(50000).bits);

  EXPECT_EQ(kiln_dot_ex(handle_, 1, x, f32, 1, x, f64, 1, sums, f32, f32), kiln_status_not_implemented);
  EXPECT_EQ(kiln_dot_ex(handle_, 1, x, f32, 1, x, f32, 1, sums, f64, f32), kiln_status_not_implemented);
  EXPECT_THAT(kiln_last_error(), HasSubstr("dot of f32 cannot give f64 by sums in f32"));
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the point.
  EXPECT_EQ(kiln_nrm2_ex(handle_, 1, x, kiln_datatype{3}, 1, sums, f32, f32), kiln_status_invalid_value);
  EXPECT_EQ(kiln_nrm2_ex(nullptr, 1, x, f16, 1, sums, f64, f32), kiln_status_invalid_handle);
}

TEST_F(CReduce, EmptyCallsAndBadArgumentsGetTheContractsStatuses) {
  struct Row {
    int n, increment, batch;
    bool has_x, has_result;
    kiln_status of_dot, of_others;
    /// What the two results hold after a call that succeeds.
    float after;
  };
  constexpr kiln_status success = kiln_status_success;
  constexpr kiln_status pointer = kiln_status_invalid_pointer;
  constexpr kiln_status size = kiln_status_invalid_size;
  const float* x = upload({1.0F});
  for (const Row& row : {Row{1, 1, 0, false, false, success, pointer, 77},
                         {1, 1, 0, false, true, success, success, 77},
                         {0, 1, 2, false, false, pointer, pointer, 77},
                         {0, 1, 2, false, true, success, success, 0},
                         {-1, 1, 2, false, true, success, success, 0},
                         {1, 0, 2, false, true, pointer, success, 0},
                         {1, -1, 2, false, true, pointer, success, 0},
                         {1, 1, 2, false, true, pointer, pointer, 77},
                         {1, 1, 2, true, false, pointer, pointer, 77},
                         {1, 1, -1, true, true, size, size, 77},
                         {1, 0, -1, true, true, size, success, 77},
                         {0, 1, -1, true, true, success, success, 77},
                         {1, 1, 2, true, true, success, success, 1}}) {
    for (const kiln_pointer_mode mode : {kiln_pointer_mode_host, kiln_pointer_mode_device}) {
      check(kiln_set_pointer_mode(handle_, mode));
      const auto expect = [&](kiln_status status, auto call) {
        std::vector<float> on_host(2, 77);
        Buffer<float> on_device(owner_, on_host);
        float* results = mode == kiln_pointer_mode_host ? on_host.data() : on_device.data();
        EXPECT_EQ(call(row.has_x ? x : nullptr, row.has_result ? results : nullptr), status)
            << row.n << row.increment << row.batch;
        EXPECT_THAT(mode == kiln_pointer_mode_host ? on_host : on_device.download(owner_),
                    testing::Each(status == success ? row.after : 77));
      };
      expect(row.of_dot, [&](const float* y, float* results) {
        return kiln_sdot_strided_batched(handle_, row.n, x, row.increment, 0, y, 1, 0, row.batch, results);
      });
      expect(row.of_others, [&](const float* values, float* results) {
        return kiln_snrm2_strided_batched(handle_, row.n, values, row.increment, 0, row.batch, results);
      });
    }
  }
  EXPECT_EQ(kiln_sdot(nullptr, 0, nullptr, 1, nullptr, 1, nullptr), kiln_status_invalid_handle);
  EXPECT_EQ(kiln_izamin_batched_64(nullptr, 0, nullptr, 1, -1, nullptr), kiln_status_invalid_handle);
}

TEST_F(CReduce, AHostResultIsRefusedUnderCaptureAndZerosOnTheDeviceAreCaptured) {
  KILN_SKIP_WITHOUT_CAPTURE();
  Device& device = executor(owner_).device();
  const Resource stream = device.create_stream();
  const float* x = upload({-3.0F});
  Buffer<float> results(owner_, {77, 77});
  owner_.set_stream(stream.get());
  const Resource graph = device.capture(stream.get(), [&] {
    EXPECT_EQ(kiln_sasum(handle_, 1, x, 1, &result_), kiln_status_not_capturable);
    check(kiln_set_pointer_mode(handle_, kiln_pointer_mode_device));
    check(kiln_sasum(handle_, 1, x, 1, results.data()));
    check(kiln_sasum(handle_, 0, x, 1, results.data() + 1));
  });
  EXPECT_THAT(results.download(owner_), ElementsAre(77, 77));
  device.replay(graph, stream.get());
  EXPECT_THAT(results.download(owner_), ElementsAre(3, 0));
  EXPECT_EQ(result_, 77);
  owner_.set_stream(nullptr);
}

TEST(Examples, TheSolverConverges) {
  const Outcome outcome = execute({program("example-solver-cpp")});
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  EXPECT_THAT(outcome.out, testing::MatchesRegex(".*converged in 1?[0-9] iterations.*"));
}

}  // namespace
}  // namespace kiln::test
