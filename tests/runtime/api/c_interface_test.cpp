#include "tests/support/command.hpp"
#include "tests/support/small_sddmm.hpp"

namespace kiln::test {
namespace {

template <class Enum>
Enum not_a() {
  return static_cast<Enum>(77);  // NOLINT(clang-analyzer-optin.core.EnumCastOutOfRange)
}

/// The arguments of the three SDDMM calls, for a test to spoil.
struct Call {
  kiln_handle handle;
  kiln_operation op_a;
  kiln_operation op_b;
  const void* alpha;
  kiln_const_dnmat_descr a;
  kiln_const_dnmat_descr b;
  const void* beta;
  kiln_spmat_descr c;
  kiln_datatype type;
  kiln_sddmm_alg alg;

  kiln_status operator()(auto function, auto last) const {
    return function(handle, op_a, op_b, alpha, a, b, beta, c, type, alg, last);
  }
};

class CInterface : public testing::Test {
 protected:
  void SetUp() override {
    check(kiln_create_dnmat_descr(&dense_, 3, 2, 2, small_.features.data(), f32, kiln_order_row));
    check(kiln_create_coo_descr(&sparse_, 3, 3, 3, small_.rows.data(), small_.columns.data(),
                                small_.values.data(), kiln_indextype_i32, kiln_index_base_zero, f32));
  }

  void TearDown() override {
    EXPECT_EQ(kiln_destroy_dnmat_descr(dense_), kiln_status_success);
    EXPECT_EQ(kiln_destroy_spmat_descr(sparse_), kiln_status_success);
  }

  Call good() const {
    return {handle_.get(),
            kiln_operation_none,
            kiln_operation_transpose,
            &one_,
            dense_,
            dense_,
            &zero_,
            sparse_,
            f32,
            kiln_sddmm_alg_default};
  }

  const Handle handle_;
  SmallSddmm small_{handle_};
  kiln_dnmat_descr dense_ = nullptr;
  kiln_spmat_descr sparse_ = nullptr;
  const float one_ = 1;
  const float zero_ = 0;
};

TEST_F(CInterface, TheThreeStepsGiveTheProducts) {
  std::size_t bytes = 99;
  Call call = good();
  call.alg = kiln_sddmm_alg_dense;
  EXPECT_EQ(call(kiln_sddmm_buffer_size, &bytes), kiln_status_success);
  EXPECT_EQ(bytes, 0U);
  EXPECT_EQ(call(kiln_sddmm_preprocess, nullptr), kiln_status_success);
  EXPECT_EQ(call(kiln_sddmm, nullptr), kiln_status_success);
  EXPECT_EQ(small_.result(), SmallSddmm::products());
}

TEST_F(CInterface, PointerModeMovesTheFactorsToTheDevice) {
  const Buffer<float> factors(handle_, {2, 1});
  check(kiln_set_pointer_mode(handle_.get(), kiln_pointer_mode_device));
  Call call = good();
  call.alpha = factors.data();
  call.beta = factors.data() + 1;
  check(call(kiln_sddmm, nullptr));
  EXPECT_THAT(small_.result(), ElementsAre(122, 234, 378));
}

TEST_F(CInterface, ABadArgumentGetsItsStatusAndWritesNothing) {
  const std::tuple<void (*)(Call&), kiln_status, const char*> cases[] = {
      {[](Call& call) {
         call.handle = nullptr;
         call.a = nullptr;
       },
       kiln_status_invalid_handle, "handle"},
      {[](Call& call) { call.op_a = not_a<kiln_operation>(); }, kiln_status_invalid_value, "op_a is 77"},
      {[](Call& call) { call.op_b = not_a<kiln_operation>(); }, kiln_status_invalid_value, "op_b is 77"},
      {[](Call& call) { call.type = not_a<kiln_datatype>(); }, kiln_status_invalid_value, "kiln_datatype"},
      {[](Call& call) { call.alg = not_a<kiln_sddmm_alg>(); }, kiln_status_invalid_value, "kiln_sddmm_alg"},
      {[](Call& call) { call.alpha = nullptr; }, kiln_status_invalid_pointer, "alpha"},
      {[](Call& call) { call.beta = nullptr; }, kiln_status_invalid_pointer, "beta"},
      {[](Call& call) { call.a = nullptr; }, kiln_status_invalid_pointer, "A is null"},
      {[](Call& call) { call.b = nullptr; }, kiln_status_invalid_pointer, "B is null"},
      {[](Call& call) { call.c = nullptr; }, kiln_status_invalid_pointer, "C is null"},
      {[](Call& call) { call.op_b = kiln_operation_none; }, kiln_status_invalid_size, "3 x 2"},
      {[](Call& call) { call.type = kiln_datatype_f64_r; }, kiln_status_not_implemented,
       "the compute type is f64, but with A and B in f32 it must be f32"}};
  for (const auto& [spoil, status, words] : cases) {
    Call call = good();
    spoil(call);
    std::size_t bytes = 99;
    EXPECT_EQ(call(kiln_sddmm_buffer_size, &bytes), status) << words;
    EXPECT_EQ(call(kiln_sddmm_preprocess, nullptr), status) << words;
    EXPECT_EQ(call(kiln_sddmm, nullptr), status) << words;
    EXPECT_THAT(kiln_last_error(), HasSubstr(words));
    EXPECT_EQ(bytes, 99U);
  }
  EXPECT_THAT(small_.result(), ElementsAre(100, 200, 300));
}

TEST_F(CInterface, BadDescriptorsAreRefused) {
  void* memory = small_.features.data();
  kiln_dnmat_descr dense = nullptr;
  EXPECT_EQ(kiln_create_dnmat_descr(nullptr, 3, 2, 2, memory, f32, kiln_order_row),
            kiln_status_invalid_pointer);
  EXPECT_EQ(kiln_create_dnmat_descr(&dense, -1, 2, 2, memory, f32, kiln_order_row), kiln_status_invalid_size);
  EXPECT_EQ(kiln_create_dnmat_descr(&dense, 3, 2, 2, memory, f32, kiln_order_column),
            kiln_status_invalid_size);
  EXPECT_EQ(kiln_create_dnmat_descr(&dense, 3, 2, 2, nullptr, f32, kiln_order_row),
            kiln_status_invalid_pointer);
  EXPECT_EQ(kiln_create_dnmat_descr(&dense, 3, 2, 2, static_cast<char*>(memory) + 2, f32, kiln_order_row),
            kiln_status_invalid_pointer);
  EXPECT_EQ(kiln_create_dnmat_descr(&dense, 3, 2, 2, memory, f32, not_a<kiln_order>()),
            kiln_status_invalid_value);
  EXPECT_EQ(dense, nullptr);

  kiln_spmat_descr sparse = nullptr;
  const auto create = [&](int64_t entries, void* rows, kiln_indextype index, kiln_index_base base) {
    return kiln_create_coo_descr(&sparse, 3, 3, entries, rows, memory, memory, index, base, f32);
  };
  EXPECT_EQ(create(-1, memory, kiln_indextype_i32, kiln_index_base_zero), kiln_status_invalid_size);
  EXPECT_EQ(create(3, nullptr, kiln_indextype_i32, kiln_index_base_zero), kiln_status_invalid_pointer);
  EXPECT_EQ(create(3, memory, not_a<kiln_indextype>(), kiln_index_base_zero), kiln_status_invalid_value);
  EXPECT_EQ(create(3, memory, kiln_indextype_i32, not_a<kiln_index_base>()), kiln_status_invalid_value);
  EXPECT_EQ(sparse, nullptr);
}

TEST_F(CInterface, GettersReturnWhatSettersSet) {
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t third = 0;
  void* arrays[3]{};
  kiln_indextype index = kiln_indextype_i64;
  kiln_index_base base = kiln_index_base_one;
  kiln_datatype type = kiln_datatype_f64_c;
  kiln_order order = kiln_order_column;
  check(kiln_dnmat_set_values(dense_, small_.values.data()));
  EXPECT_EQ(kiln_dnmat_set_values(dense_, nullptr), kiln_status_invalid_pointer);
  check(kiln_dnmat_get(dense_, &rows, &columns, &third, &arrays[0], &type, &order));
  EXPECT_THAT(std::tuple(rows, columns, third, arrays[0], type, order),
              testing::FieldsAre(3, 2, 2, small_.values.data(), f32, kiln_order_row));

  check(kiln_coo_set_pointers(sparse_, small_.columns.data(), small_.rows.data(), small_.features.data()));
  check(kiln_spmat_set_nnz(sparse_, 1));
  check(kiln_coo_get(sparse_, &rows, &columns, &third, &arrays[0], &arrays[1], &arrays[2], &index, &base,
                     &type));
  EXPECT_THAT(std::tuple(rows, columns, third, index, base),
              testing::FieldsAre(3, 3, 1, kiln_indextype_i32, kiln_index_base_zero));
  EXPECT_THAT(arrays, ElementsAre(small_.columns.data(), small_.rows.data(), small_.features.data()));

  rows = -5;
  EXPECT_EQ(kiln_spmat_get_size(sparse_, &rows, &columns, nullptr), kiln_status_invalid_pointer);
  EXPECT_EQ(rows, -5);
}

TEST_F(CInterface, AHandleKeepsItsSettings) {
  const Resource stream = executor(handle_).device().create_stream();
  void* current = nullptr;
  kiln_pointer_mode mode = kiln_pointer_mode_device;
  int version = 0;
  check(kiln_set_stream(handle_.get(), stream.get()));
  check(kiln_get_stream(handle_.get(), static_cast<void*>(&current)));
  EXPECT_EQ(kiln_set_pointer_mode(handle_.get(), not_a<kiln_pointer_mode>()), kiln_status_invalid_value);
  check(kiln_get_pointer_mode(handle_.get(), &mode));
  check(kiln_get_version(handle_.get(), &version));
  EXPECT_EQ(current, stream.get());
  EXPECT_EQ(mode, kiln_pointer_mode_host);
  EXPECT_EQ(version / 100 % 1000, KILN_VERSION_MINOR);
  EXPECT_EQ(kiln_get_pointer_mode(nullptr, nullptr), kiln_status_invalid_handle);
  EXPECT_EQ(kiln_destroy_handle(nullptr), kiln_status_invalid_handle);
  EXPECT_STREQ(kiln_get_status_name(kiln_status_zero_pivot), "kiln_status_zero_pivot");
}

TEST(Examples, PrintTheProducts) {
  for (const char* name : {"example-sddmm-c", "example-sddmm-cpp"})
    EXPECT_THAT(execute({program(name)}), testing::FieldsAre(0, "11\n17\n39\n", "")) << name;
}

}  // namespace
}  // namespace kiln::test
