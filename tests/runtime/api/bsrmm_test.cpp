// bsrmm through the C interface.
#include <complex>

#include "tests/support/command.hpp"
#include "tests/support/small_sddmm.hpp"

namespace kiln::test {
namespace {

/// A is [1 2 1 0; 3 4 0 1; 0 0 2 0; 0 0 0 2] in blocks of 2, and B is [1 1; 1 2; 1 3; 1 4].
template <class T>
class SmallCall {
 public:
  SmallCall() {
    check(kiln_create_mat_descr(&owned_));
    descr = owned_;
  }
  SmallCall(const SmallCall&) = delete;
  SmallCall& operator=(const SmallCall&) = delete;
  ~SmallCall() { kiln_destroy_mat_descr(owned_); }

  template <class C, class... Rest>
  kiln_status operator()(kiln_status (*function)(kiln_handle, kiln_direction, kiln_operation, kiln_operation,
                                                 kiln_int, kiln_int, kiln_int, kiln_int, const C*,
                                                 Rest...)) const {
    const auto in = [](const T* pointer) { return reinterpret_cast<const C*>(pointer); };
    return function(handle, dir, trans_a, trans_b, mb, n, kb, nnzb, in(alpha), descr, in(val), row_ptr,
                    col_ind, block_dim, in(b), ldb, in(beta), reinterpret_cast<C*>(c), ldc);
  }

  std::vector<T> result() const { return c_values.download(owner); }

  const Handle owner;
  Buffer<int> offsets{owner, {0, 2, 3}};
  Buffer<int> columns{owner, {0, 1, 1}};
  Buffer<T> a_values{owner, {1, 2, 3, 4, 1, 0, 0, 1, 2, 0, 0, 2}};
  Buffer<T> b_values{owner, {1, 1, 1, 1, 1, 2, 3, 4}};
  Buffer<T> c_values{owner, std::vector<T>(8, 100)};
  T factors[2] = {1, 0};

  kiln_handle handle = owner.get();
  kiln_direction dir = kiln_direction_row;
  kiln_operation trans_a = kiln_operation_none;
  kiln_operation trans_b = kiln_operation_none;
  kiln_int mb = 2, n = 2, kb = 2, nnzb = 3, block_dim = 2, ldb = 4, ldc = 4;
  const T* alpha = factors;
  const T* beta = factors + 1;
  kiln_mat_descr descr = nullptr;
  const T* val = a_values.data();
  const int* row_ptr = offsets.data();
  const int* col_ind = columns.data();
  const T* b = b_values.data();
  T* c = c_values.data();

 private:
  kiln_mat_descr owned_ = nullptr;
};

template <class T>
void expect_every_layout(auto function) {
  SmallCall<T> call;
  const auto product = [&] {
    EXPECT_EQ(call(function), kiln_status_success) << kiln_last_error();
    return call.result();
  };
  const std::vector<T> expected{4, 8, 2, 2, 8, 15, 6, 8};
  EXPECT_EQ(product(), expected);
  call.dir = kiln_direction_column;
  call.a_values.upload(call.owner, {1, 3, 2, 4, 1, 0, 0, 1, 2, 0, 0, 2});
  call.trans_b = kiln_operation_transpose;
  call.ldb = 2;
  call.b_values.upload(call.owner, {1, 1, 1, 2, 1, 3, 1, 4});
  check(kiln_set_mat_index_base(call.descr, kiln_index_base_one));
  call.offsets.upload(call.owner, {1, 3, 4});
  call.columns.upload(call.owner, {1, 2, 2});
  call.factors[0] = 3;
  call.factors[1] = -2;
  EXPECT_EQ(product(), expected);
}

TEST(CBsrmm, EachTypeTakesEveryLayout) {
  expect_every_layout<float>(kiln_sbsrmm);
  expect_every_layout<double>(kiln_dbsrmm);
  expect_every_layout<std::complex<float>>(kiln_cbsrmm);
  expect_every_layout<std::complex<double>>(kiln_zbsrmm);
}

TEST(CBsrmm, ConjugatesBAndReadsFactorsOnTheDevice) {
  using Complex = std::complex<double>;
  SmallCall<Complex> call;
  const Buffer<Complex> factors(call.owner, {{0, 1}, 1});
  check(kiln_set_pointer_mode(call.handle, kiln_pointer_mode_device));
  call.alpha = factors.data();
  call.beta = factors.data() + 1;
  call.trans_b = kiln_operation_conjugate_transpose;
  call.ldb = 2;
  call.b_values.upload(call.owner, std::vector<Complex>(8, {0, 1}));
  ASSERT_EQ(call(kiln_zbsrmm), kiln_status_success);
  EXPECT_THAT(call.result(), ElementsAre(104.0, 108.0, 102.0, 102.0, 104.0, 108.0, 102.0, 102.0));
}

TEST(CBsrmm, ARepeatedCallFollowsItsNewOperands) {
  SmallCall<float> call;
  const Buffer<float> twos(call.owner, std::vector<float>(9, 2));
  Buffer<float> other_c(call.owner, std::vector<float>(8, 1));
  ASSERT_EQ(call(kiln_sbsrmm), kiln_status_success);
  call.c = other_c.data();
  call.factors[1] = 1;
  // The second is aligned differently, and so needs another kernel.
  for (const float* b : {twos.data(), twos.data() + 1}) {
    call.b = b;
    ASSERT_EQ(call(kiln_sbsrmm), kiln_status_success);
  }
  EXPECT_THAT(other_c.download(call.owner), ElementsAre(17, 33, 9, 9, 17, 33, 9, 9));
  EXPECT_THAT(call.result(), ElementsAre(4, 8, 2, 2, 8, 15, 6, 8));
}

TEST(CBsrmm, AnotherOperationBetweenTwoCallsMisleadsNeither) {
  const SmallCall<float> call;
  const SmallSddmm other(call.owner);
  ASSERT_EQ(call(kiln_sbsrmm), kiln_status_success);
  const std::string config = call.owner.last_choice().value().config;
  other.call();
  ASSERT_EQ(call(kiln_sbsrmm), kiln_status_success);
  EXPECT_EQ(call.owner.last_choice().value().config, config);
}

TEST(CBsrmm, WithoutBlocksOrWithAlphaZeroItOnlyScales) {
  SmallCall<float> call;
  call.factors[0] = 0;
  call.factors[1] = 2;
  call.b_values.upload(call.owner, std::vector<float>(8, NAN));
  ASSERT_EQ(call(kiln_sbsrmm), kiln_status_success);
  call.factors[0] = INFINITY;
  call.offsets.upload(call.owner, {0, 0, 0});
  call.nnzb = 0;
  call.val = nullptr;
  call.col_ind = nullptr;
  ASSERT_EQ(call(kiln_sbsrmm), kiln_status_success);
  call.kb = call.ldb = 0;
  call.b = nullptr;
  ASSERT_EQ(call(kiln_sbsrmm), kiln_status_success);
  EXPECT_EQ(call.result(), std::vector<float>(8, 800));
}

TEST(CBsrmm, AnEmptyCNeedsNoArraysAndNoKernel) {
  SmallCall<float> call;
  call.n = 0;
  call.val = call.alpha = call.b = call.c = nullptr;
  call.row_ptr = call.col_ind = nullptr;
  EXPECT_EQ(call(kiln_sbsrmm), kiln_status_success);
  call.n = 2;
  call.mb = call.nnzb = call.ldc = 0;
  EXPECT_EQ(call(kiln_sbsrmm), kiln_status_success);
  EXPECT_FALSE(call.owner.last_choice());
}

TEST(CBsrmm, EveryBadArgumentIsNamedAndNothingIsWritten) {
  using Call = SmallCall<float>;
  const auto expect = [](kiln_status status, const char* words, void (*spoil)(Call&)) {
    Call call;
    // A good call just before must not spare the bad one its checks.
    ASSERT_EQ(call(kiln_sbsrmm), kiln_status_success);
    call.c_values.upload(call.owner, std::vector<float>(8, 100));
    spoil(call);
    EXPECT_EQ(call(kiln_sbsrmm), status) << words;
    EXPECT_THAT(kiln_last_error(), HasSubstr(words));
    EXPECT_EQ(call.result(), std::vector<float>(8, 100)) << words;
  };
  expect(kiln_status_invalid_handle, "handle",
         [](Call& call) { call.handle = nullptr, call.mb = -1, call.descr = nullptr; });
  // NOLINTBEGIN(clang-analyzer-optin.core.EnumCastOutOfRange): that is the point.
  expect(kiln_status_invalid_value, "2 is not a kiln_direction",
         [](Call& call) { call.dir = kiln_direction{2}, call.trans_a = kiln_operation_transpose; });
  expect(kiln_status_invalid_value, "trans_a", [](Call& call) { call.trans_a = kiln_operation{0}; });
  expect(kiln_status_invalid_value, "trans_b", [](Call& call) { call.trans_b = kiln_operation{114}; });
  // NOLINTEND(clang-analyzer-optin.core.EnumCastOutOfRange)
  expect(kiln_status_not_implemented, "A cannot be transposed",
         [](Call& call) { call.trans_a = kiln_operation_transpose; });
  expect(kiln_status_not_implemented, "must be general",
         [](Call& call) { kiln_set_mat_type(call.descr, kiln_matrix_type_symmetric); });
  expect(kiln_status_invalid_size, "-1 x 2 blocks", [](Call& call) { call.mb = -1; });
  expect(kiln_status_invalid_size, "2 x -1 blocks", [](Call& call) { call.kb = -1; });
  expect(kiln_status_invalid_size, "has -1 of", [](Call& call) { call.nnzb = -1; });
  expect(kiln_status_invalid_size, "B is 4 x -1", [](Call& call) { call.n = -1, call.val = nullptr; });
  expect(kiln_status_invalid_size, "block dimension of A is 0", [](Call& call) { call.block_dim = 0; });
  expect(kiln_status_invalid_size, "from 1 to 32768", [](Call& call) { call.block_dim = INT32_MAX; });
  expect(kiln_status_invalid_size, "leading dimension of B is 3", [](Call& call) { call.ldb = 3; });
  expect(kiln_status_invalid_size, "leading dimension of B is 1",
         [](Call& call) { call.ldb = 1, call.trans_b = kiln_operation_transpose; });
  expect(kiln_status_invalid_size, "leading dimension of C is 3",
         [](Call& call) { call.ldc = 3, call.b = nullptr; });
  expect(kiln_status_invalid_pointer, "alpha", [](Call& call) { call.alpha = nullptr; });
  expect(kiln_status_invalid_pointer, "beta", [](Call& call) { call.beta = nullptr; });
  expect(kiln_status_invalid_pointer, "descr", [](Call& call) { call.descr = nullptr; });
  expect(kiln_status_invalid_pointer, "values of A", [](Call& call) { call.val = nullptr; });
  expect(kiln_status_invalid_pointer, "row offsets of A", [](Call& call) { call.row_ptr = nullptr; });
  expect(kiln_status_invalid_pointer, "column indices of A", [](Call& call) { call.col_ind = nullptr; });
  expect(kiln_status_invalid_pointer, "values of B", [](Call& call) { call.b = nullptr; });
  expect(kiln_status_invalid_pointer, "values of C", [](Call& call) { call.c = nullptr; });
  expect(kiln_status_invalid_pointer, "align", [](Call& call) {
    call.b = reinterpret_cast<const float*>(reinterpret_cast<const char*>(call.b) + 2);
  });
}

TEST(MatDescr, KeepsWhatIsSetAndRefusesTheRest) {
  const SmallCall<float> first;
  const SmallCall<float> second;
  EXPECT_EQ(kiln_set_mat_index_base(first.descr, kiln_index_base_one), kiln_status_success);
  EXPECT_EQ(kiln_set_mat_type(first.descr, kiln_matrix_type_triangular), kiln_status_success);
  EXPECT_EQ(kiln_set_mat_storage_mode(first.descr, kiln_storage_mode_unsorted), kiln_status_success);
  EXPECT_EQ(kiln_set_mat_fill_mode(first.descr, kiln_fill_mode_upper), kiln_status_success);
  EXPECT_EQ(kiln_set_mat_diag_type(first.descr, kiln_diag_type_unit), kiln_status_success);
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): that is the point.
  EXPECT_EQ(kiln_set_mat_type(first.descr, kiln_matrix_type{4}), kiln_status_invalid_value);
  EXPECT_EQ(kiln_get_mat_type(second.descr), kiln_matrix_type_general);
  EXPECT_EQ(kiln_copy_mat_descr(second.descr, first.descr), kiln_status_success);
  EXPECT_EQ(kiln_get_mat_index_base(second.descr), kiln_index_base_one);
  EXPECT_EQ(kiln_get_mat_type(second.descr), kiln_matrix_type_triangular);
  EXPECT_EQ(kiln_get_mat_storage_mode(second.descr), kiln_storage_mode_unsorted);
  EXPECT_EQ(kiln_get_mat_fill_mode(second.descr), kiln_fill_mode_upper);
  EXPECT_EQ(kiln_get_mat_diag_type(second.descr), kiln_diag_type_unit);
  EXPECT_EQ(kiln_create_mat_descr(nullptr), kiln_status_invalid_pointer);
  EXPECT_EQ(kiln_copy_mat_descr(nullptr, first.descr), kiln_status_invalid_pointer);
  EXPECT_EQ(kiln_set_mat_index_base(nullptr, kiln_index_base_one), kiln_status_invalid_pointer);
}

TEST(Examples, BsrmmPrintsWhatItsCommentSays) {
  EXPECT_EQ(execute({program("example-bsrmm-cpp")}).out, "4\n8\n2\n2\n8\n15\n6\n8\n");
}

}  // namespace
}  // namespace kiln::test
