// The sparse formats and batches, through C.
#include "tests/support/sandbox.hpp"
#include "tests/support/small_sddmm.hpp"

namespace kiln::test {
namespace {

constexpr kiln_indextype i32 = kiln_indextype_i32;
constexpr kiln_indextype i64 = kiln_indextype_i64;
constexpr kiln_index_base one = kiln_index_base_one;

/// The pattern of SmallSddmm, counted from 1.
class SparseDescriptor : public testing::Test {
 protected:
  void SetUp() override {
    check(kiln_create_dnmat_descr(&dense_, 3, 2, 2, small_.features.data(), f32, kiln_order_row));
  }

  void TearDown() override {
    check(kiln_destroy_dnmat_descr(dense_));
    if (sparse_) check(kiln_destroy_spmat_descr(sparse_));
  }

  kiln_status call(decltype(kiln_sddmm) function) const {
    const float factors[] = {1, 0};
    return function(handle_.get(), kiln_operation_none, kiln_operation_transpose, &factors[0], dense_, dense_,
                    &factors[1], sparse_, f32, kiln_sddmm_alg_default, nullptr);
  }

  std::vector<float> products() const {
    check(call(kiln_sddmm_preprocess));
    check(call(kiln_sddmm));
    return values_.download(handle_);
  }

  kiln_format format() const {
    kiln_format format = kiln_format_coo;
    check(kiln_spmat_get_format(sparse_, &format));
    return format;
  }

  const Handle handle_;
  SmallSddmm small_{handle_};
  Buffer<float> values_{handle_, std::vector<float>(6, -1)};
  Buffer<int> indices_{handle_, {2, 3, 3}};
  Buffer<std::int64_t> offsets_{handle_, {1, 3, 4, 4}};
  kiln_dnmat_descr dense_ = nullptr;
  kiln_spmat_descr sparse_ = nullptr;
  // What getters fill.
  int64_t sizes_[3]{};
  void* arrays_[3]{};
  kiln_indextype types_[2]{i32, i64};
  kiln_index_base base_ = kiln_index_base_zero;
  kiln_datatype type_ = kiln_datatype_f64_c;
};

TEST_F(SparseDescriptor, CooAos) {
  Buffer<int> pairs(handle_, {1, 2, 1, 3, 2, 3});
  check(kiln_create_coo_aos_descr(&sparse_, 3, 3, 3, indices_.data(), small_.values.data(), i32, one, f32));
  check(kiln_coo_aos_set_pointers(sparse_, pairs.data(), values_.data()));
  EXPECT_THAT(products(), ElementsAre(11, 17, 39, -1, -1, -1));
  check(kiln_coo_aos_get(sparse_, &sizes_[0], &sizes_[1], &sizes_[2], &arrays_[0], &arrays_[1], &types_[1],
                         &base_, &type_));
  EXPECT_THAT(std::tuple(arrays_[0], arrays_[1], types_[1], base_, type_, format()),
              testing::FieldsAre(pairs.data(), values_.data(), i32, one, f32, kiln_format_coo_aos));
}

TEST_F(SparseDescriptor, Csr) {
  check(kiln_create_csr_descr(&sparse_, 3, 3, 3, offsets_.data(), indices_.data(), values_.data(), i64, i32,
                              one, f32));
  EXPECT_THAT(products(), ElementsAre(11, 17, 39, -1, -1, -1));
  check(kiln_csr_get(sparse_, &sizes_[0], &sizes_[1], &sizes_[2], &arrays_[0], &arrays_[1], &arrays_[2],
                     &types_[0], &types_[1], &base_, &type_));
  EXPECT_THAT(arrays_, ElementsAre(offsets_.data(), indices_.data(), values_.data()));
  EXPECT_THAT(types_, ElementsAre(i64, i32));
  EXPECT_EQ(format(), kiln_format_csr);
}

TEST_F(SparseDescriptor, Csc) {
  offsets_.upload(handle_, {1, 1, 2, 4});
  indices_.upload(handle_, {1, 2, 1});
  check(kiln_create_csc_descr(&sparse_, 3, 3, 3, offsets_.data(), indices_.data(), small_.values.data(), i64,
                              i32, one, f32));
  check(kiln_csc_set_pointers(sparse_, offsets_.data(), indices_.data(), values_.data()));
  EXPECT_THAT(products(), ElementsAre(11, 39, 17, -1, -1, -1));
  EXPECT_EQ(format(), kiln_format_csc);
}

TEST_F(SparseDescriptor, Ell) {
  Buffer<int> columns(handle_, {2, 3, -1, 3, -1, -1});
  check(kiln_create_ell_descr(&sparse_, 3, 3, columns.data(), values_.data(), 2, i32, one, f32));
  EXPECT_THAT(products(), ElementsAre(11, 39, -1, 17, -1, -1));
  check(kiln_ell_get(sparse_, &sizes_[0], &sizes_[1], &arrays_[0], &arrays_[1], &sizes_[2], &types_[1],
                     &base_, &type_));
  EXPECT_THAT(sizes_, ElementsAre(3, 3, 2));
  check(kiln_spmat_get_nnz(sparse_, &sizes_[2]));
  EXPECT_EQ(sizes_[2], 6);
  EXPECT_EQ(kiln_spmat_set_nnz(sparse_, 3), kiln_status_invalid_value);
}

TEST_F(SparseDescriptor, EachBatchGetsItsOwnProduct) {
  Buffer<float> features(handle_, {1, 2, 3, 4, 5, 6, 1, 0, 2, 0, 3, 0});
  Buffer<int> columns(handle_, {2, 3, 3, 1, 2, 2});
  check(kiln_dnmat_set_values(dense_, features.data()));
  check(kiln_dnmat_set_strided_batch(dense_, 2, 6));
  check(kiln_create_csr_descr(&sparse_, 3, 3, 3, offsets_.data(), columns.data(), values_.data(), i64, i32,
                              one, f32));
  EXPECT_EQ(call(kiln_sddmm), kiln_status_invalid_size);
  EXPECT_THAT(kiln_last_error(), HasSubstr("A has 2 batches and C has 1"));
  check(kiln_spmat_set_strided_batch(sparse_, 2));
  EXPECT_EQ(call(kiln_sddmm), kiln_status_invalid_size);
  EXPECT_THAT(kiln_last_error(), HasSubstr("stride of C is 0, so its batches of 3 entries would overlap"));
  EXPECT_THAT(values_.download(handle_), testing::Each(-1));

  check(kiln_csr_set_strided_batch(sparse_, 2, 0, 3));
  EXPECT_THAT(products(), ElementsAre(11, 17, 39, 1, 2, 4));
  int counts[2]{};
  check(kiln_spmat_get_strided_batch(sparse_, &counts[0]));
  check(kiln_dnmat_get_strided_batch(dense_, &counts[1], &sizes_[0]));
  EXPECT_THAT(std::tuple(counts[0], counts[1], sizes_[0]), testing::FieldsAre(2, 2, 6));
}

TEST_F(SparseDescriptor, RefusesWhatItsFormatCannotHold) {
  const auto create = [&](int64_t rows, int64_t entries, kiln_indextype offsets, kiln_indextype indices) {
    return kiln_create_csr_descr(&sparse_, rows, 3, entries, offsets_.data(), offsets_.data(), values_.data(),
                                 offsets, indices, one, f32);
  };
  constexpr int64_t many = int64_t{1} << 31;
  EXPECT_EQ(create(3, 3, i32, i64), kiln_status_not_implemented);
  EXPECT_EQ(create(many, 3, i64, i32), kiln_status_invalid_size);
  EXPECT_EQ(create(3, many, i32, i32), kiln_status_invalid_size);
  EXPECT_EQ(
      kiln_create_ell_descr(&sparse_, many * many, 3, offsets_.data(), values_.data(), 4, i64, one, f32),
      kiln_status_invalid_size);
  ASSERT_EQ(create(3, many, i64, i32), kiln_status_success);

  EXPECT_EQ(kiln_coo_set_pointers(sparse_, indices_.data(), indices_.data(), values_.data()),
            kiln_status_invalid_value);
  EXPECT_THAT(kiln_last_error(), HasSubstr("the matrix is csr, but this call is for coo"));
  EXPECT_EQ(kiln_csr_set_pointers(sparse_, nullptr, indices_.data(), values_.data()),
            kiln_status_invalid_pointer);
  EXPECT_EQ(kiln_csr_set_strided_batch(sparse_, 0, 0, 3), kiln_status_invalid_value);
  EXPECT_EQ(kiln_csr_set_strided_batch(sparse_, 2, -1, 3), kiln_status_invalid_value);
  EXPECT_EQ(kiln_coo_set_strided_batch(sparse_, 2, 3), kiln_status_invalid_value);
  EXPECT_EQ(kiln_csr_set_strided_batch(sparse_, 2, many * many, 3), kiln_status_invalid_size);
  EXPECT_EQ(kiln_dnmat_set_strided_batch(dense_, 2, many * many), kiln_status_invalid_size);
  EXPECT_EQ(kiln_create_dnmat_descr(&dense_, 3, 2, many * many, values_.data(), f32, kiln_order_row),
            kiln_status_invalid_size);
  EXPECT_EQ(kiln_dnmat_set_strided_batch(dense_, 2, -1), kiln_status_invalid_value);
}

}  // namespace
}  // namespace kiln::test
