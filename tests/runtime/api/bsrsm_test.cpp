// bsrsm through the C interface.
#include <complex>

#include "tests/support/command.hpp"

namespace kiln::test {
namespace {

template <class C>
struct Routines {
  using Element = C;

  kiln_status (*buffer_size)(kiln_handle, kiln_direction, kiln_operation, kiln_operation, kiln_int, kiln_int,
                             kiln_int, const kiln_mat_data*, const C*, const kiln_int*, const kiln_int*,
                             kiln_int, kiln_mat_info, size_t*);
  kiln_status (*analysis)(kiln_handle, kiln_direction, kiln_operation, kiln_operation, kiln_int, kiln_int,
                          kiln_int, const kiln_mat_data*, const C*, const kiln_int*, const kiln_int*,
                          kiln_int, kiln_mat_info, kiln_analysis_policy, kiln_solve_policy, void*);
  kiln_status (*solve)(kiln_handle, kiln_direction, kiln_operation, kiln_operation, kiln_int, kiln_int,
                       kiln_int, const C*, const kiln_mat_data*, const C*, const kiln_int*, const kiln_int*,
                       kiln_int, kiln_mat_info, const C*, kiln_int, C*, kiln_int, kiln_solve_policy, void*);
};

constexpr Routines<float> s{kiln_sbsrsm_buffer_size, kiln_sbsrsm_analysis, kiln_sbsrsm_solve};
constexpr Routines<double> d{kiln_dbsrsm_buffer_size, kiln_dbsrsm_analysis, kiln_dbsrsm_solve};
constexpr Routines<kiln_float_complex> c{kiln_cbsrsm_buffer_size, kiln_cbsrsm_analysis, kiln_cbsrsm_solve};
constexpr Routines<kiln_double_complex> z{kiln_zbsrsm_buffer_size, kiln_zbsrsm_analysis, kiln_zbsrsm_solve};

/// A is [2 1 1 0; 1 4 0 1; 1 0 1 1; 0 1 2 2] in blocks of 2. Its lower triangle solves B to 1, 2, 3, 4.
template <class T, const auto& routines>
class SmallSolve {
 public:
  SmallSolve() {
    check(kiln_create_mat_descr(&owned_descr_));
    check(kiln_create_mat_info(&owned_info_));
    descr = owned_descr_;
    info = owned_info_;
  }
  SmallSolve(const SmallSolve&) = delete;
  SmallSolve& operator=(const SmallSolve&) = delete;
  ~SmallSolve() {
    kiln_destroy_mat_descr(owned_descr_);
    kiln_destroy_mat_info(owned_info_);
  }

  kiln_status buffer_size(std::size_t* bytes) const {
    return routines.buffer_size(handle, dir, trans_a, trans_x, mb, nrhs, nnzb, descr, in(val), row_ptr,
                                col_ind, block_dim, info, bytes);
  }

  kiln_status analyse() const {
    return routines.analysis(handle, dir, trans_a, trans_x, mb, nrhs, nnzb, descr, in(val), row_ptr, col_ind,
                             block_dim, info, analysis_policy, policy, buffer);
  }

  kiln_status solve() const {
    return routines.solve(handle, dir, trans_a, trans_x, mb, nrhs, nnzb, in(alpha), descr, in(val), row_ptr,
                          col_ind, block_dim, info, in(b), ldb, reinterpret_cast<C*>(x), ldx, policy, buffer);
  }

  std::vector<T> result() const { return x_values.download(owner); }

  std::vector<T> solved(const std::vector<T>& right_side) {
    b_values = {owner, right_side};
    x_values = {owner, std::vector<T>(right_side.size(), 100)};
    b = b_values.data();
    x = x_values.data();
    check(solve());
    return result();
  }

  /// The status is zero_pivot exactly if there is one.
  int pivot() const {
    int position = 77;
    const kiln_status status = kiln_bsrsm_zero_pivot(handle, info, &position);
    EXPECT_EQ(status, position < 0 ? kiln_status_success : kiln_status_zero_pivot);
    return position;
  }

  const Handle owner;
  Buffer<int> offsets{owner, {0, 2, 4}};
  Buffer<int> columns{owner, {0, 1, 0, 1}};
  Buffer<T> a_values{owner, {2, 1, 1, 4, 1, 0, 0, 1, 1, 0, 0, 1, 1, 1, 2, 2}};
  Buffer<T> b_values{owner, {2, 9, 4, 16}};
  Buffer<T> x_values{owner, std::vector<T>(4, 100)};
  T factor = 1;

  kiln_handle handle = owner.get();
  kiln_direction dir = kiln_direction_row;
  kiln_operation trans_a = kiln_operation_none;
  kiln_operation trans_x = kiln_operation_none;
  kiln_int mb = 2, nrhs = 1, nnzb = 4, block_dim = 2, ldb = 4, ldx = 4;
  const T* alpha = &factor;
  kiln_mat_descr descr = nullptr;
  kiln_mat_info info = nullptr;
  const T* val = a_values.data();
  const int* row_ptr = offsets.data();
  const int* col_ind = columns.data();
  const T* b = b_values.data();
  T* x = x_values.data();
  kiln_analysis_policy analysis_policy = kiln_analysis_policy_reuse;
  kiln_solve_policy policy = kiln_solve_policy_auto;
  void* buffer = nullptr;

 private:
  using C = std::remove_reference_t<decltype(routines)>::Element;

  static const C* in(const T* pointer) { return reinterpret_cast<const C*>(pointer); }

  kiln_mat_descr owned_descr_ = nullptr;
  kiln_mat_info owned_info_ = nullptr;
};

using Call = SmallSolve<float, s>;

template <class T, const auto& routines>
void expect_four_analyses_in_one_info() {
  SmallSolve<T, routines> call;
  std::size_t bytes = 77;
  EXPECT_EQ(call.buffer_size(&bytes), kiln_status_success);
  EXPECT_EQ(bytes, 0U);
  const std::tuple<kiln_fill_mode, kiln_operation, std::vector<T>> systems[] = {
      {kiln_fill_mode_lower, kiln_operation_none, {2, 9, 4, 16}},
      {kiln_fill_mode_upper, kiln_operation_none, {7, 12, 7, 8}},
      {kiln_fill_mode_lower, kiln_operation_transpose, {7, 12, 11, 8}},
      {kiln_fill_mode_upper, kiln_operation_conjugate_transpose, {2, 9, 4, 13}}};
  for (const bool is_analysed : {false, true}) {
    for (const auto& [fill, operation, right_side] : systems) {
      check(kiln_set_mat_fill_mode(call.descr, fill));
      call.trans_a = operation;
      if (is_analysed) {
        EXPECT_EQ(call.solved(right_side), (std::vector<T>{1, 2, 3, 4}));
      } else {
        EXPECT_EQ(call.solve(), kiln_status_not_initialized);
        check(call.analyse());
      }
    }
  }
}

TEST(CBsrsm, EachTypeKeepsFourAnalysesInOneInfo) {
  expect_four_analyses_in_one_info<float, s>();
  expect_four_analyses_in_one_info<double, d>();
  expect_four_analyses_in_one_info<std::complex<float>, c>();
  expect_four_analyses_in_one_info<std::complex<double>, z>();
}

TEST(CBsrsm, TransXGovernsBAndXAndAlphaFollowsThePointerMode) {
  using namespace std::complex_literals;
  SmallSolve<std::complex<double>, z> call;
  const Buffer<std::complex<double>> alpha(call.owner, {1i});
  call.alpha = alpha.data();
  check(kiln_set_pointer_mode(call.handle, kiln_pointer_mode_device));
  check(call.analyse());
  call.nrhs = call.ldb = call.ldx = 2;
  call.trans_x = kiln_operation_transpose;
  EXPECT_THAT(call.solved({2, 0, 9, 0, 4, 0, 16, 2i}), ElementsAre(1i, 0., 2i, 0., 3i, 0., 4i, -1.));
  call.trans_x = kiln_operation_conjugate_transpose;
  EXPECT_THAT(call.solved({2, 0, 9, 0, 4, 0, 16, 2i}), ElementsAre(-1i, 0., -2i, 0., -3i, 0., -4i, 1.));
}

TEST(CBsrsm, AnalysedWith32RightSidesItSolves33) {
  Call call;
  call.nrhs = 32;
  check(call.analyse());
  call.nrhs = 33;
  std::vector<float> right_sides;
  std::vector<float> expected;
  for (int column = 0; column < call.nrhs; ++column) {
    for (const int value : {2, 9, 4, 16}) right_sides.push_back(static_cast<float>(value * column));
    for (const int value : {1, 2, 3, 4}) expected.push_back(static_cast<float>(value * column));
  }
  EXPECT_EQ(call.solved(right_sides), expected);
}

TEST(CBsrsm, ANewPatternUnderTheReusePolicyIsAnalysedWithOneBufferForBothFactors) {
  Call call;
  Buffer<char> shared(call.owner, 4096);
  call.buffer = shared.data();
  const auto for_both_factors = [&](auto step) {
    for (const kiln_fill_mode fill : {kiln_fill_mode_lower, kiln_fill_mode_upper}) {
      check(kiln_set_mat_fill_mode(call.descr, fill));
      check(kiln_set_mat_diag_type(
          call.descr, fill == kiln_fill_mode_lower ? kiln_diag_type_unit : kiln_diag_type_non_unit));
      check(step());
      shared.upload(call.owner, std::vector<char>(shared.size(), 1));
    }
  };
  const auto solved_in_place = [&](const std::vector<int>& offsets, const std::vector<int>& columns) {
    call.offsets.upload(call.owner, offsets);
    call.columns.upload(call.owner, columns);
    call.x_values.upload(call.owner, {8, 8, 8, 8});
    for_both_factors([&] { return call.analyse(); });
    for_both_factors([&] { return call.solve(); });
    return call.result();
  };
  call.mb = 4, call.nnzb = 6, call.block_dim = 1;
  call.offsets = {call.owner, 5};
  call.columns = {call.owner, 6};
  call.a_values = {call.owner, std::vector<float>(6, 2)};
  call.row_ptr = call.offsets.data(), call.col_ind = call.columns.data(), call.val = call.a_values.data();
  call.b = call.x;
  EXPECT_THAT(solved_in_place({0, 2, 4, 5, 6}, {0, 1, 0, 1, 2, 3}), ElementsAre(8, -4, 4, 4));
  EXPECT_THAT(solved_in_place({0, 1, 3, 4, 6}, {0, 1, 3, 2, 2, 3}), ElementsAre(4, 8, 4, -4));
}

TEST(CBsrsm, IndicesChangedAfterTheAnalysisAreNotRead) {
  Call call;
  check(call.analyse());
  call.offsets.upload(call.owner, {9, -9, 1 << 30});
  call.columns.upload(call.owner, {1, 1, 1, 1 << 30});
  EXPECT_THAT(call.solved({2, 9, 4, 16}), ElementsAre(1, 2, 3, 4));
}

TEST(CBsrsm, AZeroPivotBelongsToTheLastSolveOnly) {
  Call call;
  EXPECT_EQ(call.pivot(), -1);
  call.mb = call.nnzb = 1;
  call.offsets.upload(call.owner, {0, 1, 1});
  const Buffer<float> singular(call.owner, {1, 0, 1, 0});
  call.val = singular.data();
  check(call.analyse());
  EXPECT_EQ(call.pivot(), -1);
  EXPECT_THAT(call.solved({3, 5}), ElementsAre(3, 2));
  EXPECT_EQ(call.pivot(), 0);
  EXPECT_THAT(kiln_last_error(), HasSubstr("block row 0"));
  call.val = call.a_values.data();
  check(call.solve());
  EXPECT_EQ(call.pivot(), -1);
}

TEST(CBsrsm, AMissingDiagonalBlockIsAPivotUnlessTheDiagonalIsUnit) {
  Call call;
  check(kiln_set_mat_index_base(call.descr, kiln_index_base_one));
  call.nnzb = 3;
  call.offsets.upload(call.owner, {1, 3, 4});
  call.columns.upload(call.owner, {1, 2, 1, 0});
  check(call.analyse());
  EXPECT_EQ(call.pivot(), 2);
  EXPECT_THAT(call.solved({2, 9, 4, 6}), ElementsAre(1, 2, 3, 4));

  Buffer<int> position(call.owner, 1);
  check(kiln_set_pointer_mode(call.handle, kiln_pointer_mode_device));
  EXPECT_EQ(kiln_bsrsm_zero_pivot(call.handle, call.info, position.data()), kiln_status_zero_pivot);
  EXPECT_THAT(position.download(call.owner), ElementsAre(2));
  check(kiln_set_pointer_mode(call.handle, kiln_pointer_mode_host));

  check(kiln_set_mat_diag_type(call.descr, kiln_diag_type_unit));
  EXPECT_THAT(call.solved({1, 3, 4, 6}), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(call.pivot(), -1);
}

TEST(CBsrsm, ACopiedInfoOutlivesTheClearedOneAndHasItsOwnPivot) {
  const Call first;
  Call second;
  check(first.analyse());
  check(kiln_copy_mat_info(second.info, first.info));
  second.a_values.upload(second.owner, std::vector<float>(16, 0));
  check(second.solve());
  EXPECT_EQ(second.pivot(), 0);
  EXPECT_EQ(first.pivot(), -1);
  check(kiln_bsrsm_clear(first.handle, first.info));
  EXPECT_EQ(first.solve(), kiln_status_not_initialized);
  EXPECT_THAT(kiln_last_error(), HasSubstr("no analysis of the lower triangle"));
  EXPECT_EQ(first.result(), std::vector<float>(4, 100));
  second.val = first.val;
  EXPECT_THAT(second.solved({2, 9, 4, 16}), ElementsAre(1, 2, 3, 4));
}

TEST(CBsrsm, AFaultInThePatternNamesItsRowAndLosesNothing) {
  const auto expect = [](kiln_status status, const char* words, const std::vector<int>& offsets,
                         const std::vector<int>& columns) {
    for (const kiln_fill_mode fill : {kiln_fill_mode_lower, kiln_fill_mode_upper}) {
      Call good;
      Call call;
      check(good.analyse());
      check(kiln_set_mat_fill_mode(call.descr, fill));
      call.offsets.upload(call.owner, offsets);
      call.columns.upload(call.owner, columns);
      EXPECT_EQ(call.analyse(), status) << words;
      EXPECT_THAT(kiln_last_error(), HasSubstr(words));
      EXPECT_EQ(call.solve(), kiln_status_not_initialized);
      EXPECT_EQ(call.result(), std::vector<float>(4, 100));
      call.info = good.info;
      EXPECT_EQ(call.analyse(), status);
      EXPECT_THAT(good.solved({2, 9, 4, 16}), ElementsAre(1, 2, 3, 4));
    }
  };
  expect(kiln_status_requires_sorted_storage, "block row 1 of A has column 0 after column 1", {0, 2, 4},
         {0, 1, 1, 0});
  expect(kiln_status_invalid_value, "block row 1 of A has column 1 twice", {0, 2, 4}, {0, 1, 1, 1});
  expect(kiln_status_invalid_value, "block row 0 of A has column 2, outside 0 to 1", {0, 2, 4}, {0, 2, 0, 1});
  expect(kiln_status_invalid_value, "block row 1 of A has column -1,", {0, 2, 4}, {0, 1, 0, -1});
  expect(kiln_status_invalid_value, "block row 0 of A has column -2147483648,", {0, 2, 4},
         {INT32_MIN, 1, 0, 1});
  expect(kiln_status_invalid_value, "block row 1 of A ends at offset 4, before it starts at 9", {0, 9, 4},
         {0, 1, 0, 1});
  expect(kiln_status_invalid_value, "first row offset of A is 1", {1, 3, 5}, {1, 2, 1, 2});
  expect(kiln_status_invalid_size, "has 4 blocks, but its row offsets count 3", {0, 2, 3}, {0, 1, 0, 1});
}

TEST(CBsrsm, AnEmptyXNeedsNoArraysAndNoKernel) {
  Call call;
  call.nrhs = 0;
  call.alpha = call.b = call.x = nullptr;
  EXPECT_EQ(call.solve(), kiln_status_not_initialized);
  EXPECT_EQ(call.analyse(), kiln_status_success);
  EXPECT_EQ(call.solve(), kiln_status_success);
  call.nrhs = 2;
  call.mb = call.nnzb = call.ldb = call.ldx = 0;
  call.val = nullptr;
  call.row_ptr = call.col_ind = nullptr;
  EXPECT_EQ(call.solve(), kiln_status_invalid_size);
  EXPECT_EQ(call.analyse(), kiln_status_success);
  EXPECT_EQ(call.solve(), kiln_status_success);
  EXPECT_EQ(call.pivot(), -1);
  EXPECT_FALSE(call.owner.last_choice());
}

TEST(CBsrsm, WhatWaitsIsRefusedUnderCaptureAndAColdSolveIsNot) {
  KILN_SKIP_WITHOUT_CAPTURE();
  Call call;
  Device& device = executor(call.owner).device();
  const Resource stream = device.create_stream();
  call.owner.set_stream(stream.get());
  check(call.analyse());
  const Resource graph = device.capture(stream.get(), [&] {
    int position = 0;
    EXPECT_EQ(call.analyse(), kiln_status_not_capturable);
    EXPECT_EQ(kiln_bsrsm_zero_pivot(call.handle, call.info, &position), kiln_status_not_capturable);
    check(call.solve());
  });
  device.replay(graph, stream.get());
  EXPECT_THAT(call.result(), ElementsAre(1, 2, 3, 4));
}

TEST(CBsrsm, EveryBadArgumentIsNamedAndNothingIsWritten) {
  enum Steps { all, solve };
  const auto expect = [](Steps steps, kiln_status status, const char* words, void (*spoil)(Call&)) {
    Call call;
    check(call.analyse());
    spoil(call);
    std::size_t bytes = 0;
    if (steps == all) {
      EXPECT_EQ(call.buffer_size(&bytes), status) << words;
      EXPECT_EQ(call.analyse(), status) << words;
    }
    EXPECT_EQ(call.solve(), status) << words;
    EXPECT_THAT(kiln_last_error(), HasSubstr(words));
    EXPECT_EQ(call.result(), std::vector<float>(4, 100)) << words;
  };
  expect(all, kiln_status_invalid_handle, "handle",
         [](Call& call) { call.handle = nullptr, call.descr = nullptr; });
  // NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): that is the point.
  expect(all, kiln_status_invalid_value, "kiln_direction", [](Call& call) { call.dir = kiln_direction{2}; });
  expect(all, kiln_status_invalid_value, "trans_a", [](Call& call) { call.trans_a = kiln_operation{0}; });
  expect(all, kiln_status_invalid_value, "trans_x", [](Call& call) { call.trans_x = kiln_operation{114}; });
  expect(solve, kiln_status_invalid_value, "kiln_solve_policy",
         [](Call& call) { call.policy = kiln_solve_policy{1}; });
  Call other;
  other.analysis_policy = kiln_analysis_policy{2};
  // NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
  EXPECT_EQ(other.analyse(), kiln_status_invalid_value);
  EXPECT_EQ(other.buffer_size(nullptr), kiln_status_invalid_pointer);
  EXPECT_EQ(kiln_bsrsm_zero_pivot(other.handle, other.info, nullptr), kiln_status_invalid_pointer);
  EXPECT_EQ(kiln_bsrsm_clear(nullptr, nullptr), kiln_status_invalid_handle);
  expect(all, kiln_status_not_implemented, "must be general",
         [](Call& call) { kiln_set_mat_type(call.descr, kiln_matrix_type_symmetric); });
  expect(all, kiln_status_requires_sorted_storage, "unsorted",
         [](Call& call) { kiln_set_mat_storage_mode(call.descr, kiln_storage_mode_unsorted); });
  expect(all, kiln_status_invalid_size, "-1 x -1 blocks", [](Call& call) { call.mb = -1; });
  expect(all, kiln_status_invalid_size, "but no rows", [](Call& call) { call.mb = 0; });
  expect(all, kiln_status_invalid_size, "nrhs is -1", [](Call& call) { call.nrhs = -1; });
  expect(all, kiln_status_invalid_size, "has -1 of", [](Call& call) { call.nnzb = -1; });
  expect(all, kiln_status_invalid_size, "block dimension of A is 0", [](Call& call) { call.block_dim = 0; });
  expect(all, kiln_status_invalid_size, "the limits are", [](Call& call) { call.mb = 1 << 30; });
  expect(all, kiln_status_invalid_pointer, "descr", [](Call& call) { call.descr = nullptr; });
  expect(all, kiln_status_invalid_pointer, "info", [](Call& call) { call.info = nullptr; });
  expect(all, kiln_status_invalid_pointer, "values of A", [](Call& call) { call.val = nullptr; });
  expect(all, kiln_status_invalid_pointer, "row offsets of A", [](Call& call) { call.row_ptr = nullptr; });
  expect(all, kiln_status_invalid_pointer, "column indices of A", [](Call& call) { call.col_ind = nullptr; });
  expect(solve, kiln_status_invalid_size, "leading dimension of B is 3", [](Call& call) { call.ldb = 3; });
  expect(solve, kiln_status_invalid_size, "leading dimension of X is 3", [](Call& call) { call.ldx = 3; });
  expect(solve, kiln_status_invalid_size, "analysed with 2, 4 and 2", [](Call& call) { call.mb = 1; });
  expect(solve, kiln_status_invalid_size, "analysed with 2, 4 and 2", [](Call& call) { call.nnzb = 3; });
  expect(solve, kiln_status_invalid_size, "analysed with 2, 4 and 2", [](Call& call) { call.block_dim = 1; });
  expect(solve, kiln_status_invalid_size, "X is B",
         [](Call& call) { call.b = call.x, call.nrhs = 2, call.ldb = 5; });
  expect(solve, kiln_status_invalid_pointer, "alpha", [](Call& call) { call.alpha = nullptr; });
  expect(solve, kiln_status_invalid_pointer, "values of B", [](Call& call) { call.b = nullptr; });
  expect(solve, kiln_status_invalid_pointer, "values of X", [](Call& call) { call.x = nullptr; });
}

TEST(CBsrsm, AnInfoServesOnlyItsOwnDevice) {
  if (!on_emulator()) GTEST_SKIP() << "it takes two devices";
  Call call;
  check(call.analyse());
  const Handle elsewhere(1);
  call.handle = elsewhere.get();
  EXPECT_EQ(call.solve(), kiln_status_invalid_value);
  EXPECT_THAT(kiln_last_error(), HasSubstr("another device"));
}

TEST(CBsrsm, WithTuningOnFirstUseASolveInPlaceIsDoneOnce) {
  const ScopedVariable first_use("KILN_TUNE", "first-use");
  Call call;
  check(call.analyse());
  call.b = call.x;
  call.x_values.upload(call.owner, {2, 9, 4, 16});
  check(call.solve());
  EXPECT_THAT(call.result(), ElementsAre(1, 2, 3, 4));
  EXPECT_EQ(call.owner.last_choice().value().config_from, "tuned");
}

TEST(Examples, BsrsmPrintsWhatItsCommentSays) {
  EXPECT_EQ(execute({program("example-bsrsm-cpp")}).out, "1\n2\n3\n4\n");
}

}  // namespace
}  // namespace kiln::test
