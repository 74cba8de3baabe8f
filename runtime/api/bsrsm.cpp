#include "runtime/ops/bsrsm.hpp"

#include "runtime/api/boundary.hpp"
#include "runtime/api/mat_info.hpp"

using namespace kiln;

void untyped::bsrsm_analysis(kiln_handle handle, kiln_mat_info info, const Triangle& a) {
  Executor& executor = executor_of(handle);
  ops::bsrsm::analyse(executor, required(info, "info"), a);
}

void untyped::bsrsm(kiln_handle handle, kiln_mat_info info, const Bsrsm& call) {
  Executor& executor = executor_of(handle);
  ops::bsrsm::run(executor, required(info, "info"), call);
}

std::optional<std::int64_t> untyped::bsrsm_zero_pivot(kiln_handle handle, kiln_mat_info info) {
  Executor& executor = executor_of(handle);
  return required(info, "info").zero_pivot(executor);
}

namespace {

/// Checks the arguments that all three steps take.
untyped::Triangle triangle_of(kiln_handle handle, kiln_operation trans_a, kiln_operation trans_x,
                              kiln_int nrhs, const kiln_mat_data* descr, untyped::Bsr a, kiln_mat_info info) {
  data_of(handle);
  check_enumerator(a.direction, kiln_direction_column, "kiln_direction");
  check_operation(trans_a, "trans_a");
  check_operation(trans_x, "trans_x");
  a.base = required(descr, "descr").base;
  require_general(*descr);
  if (descr->storage_mode != kiln_storage_mode_sorted)
    fail(kiln_status_requires_sorted_storage, "the descriptor says that A's columns are unsorted");
  if (nrhs < 0) fail(kiln_status_invalid_size, "nrhs is {}, a negative size", nrhs);
  require_pointer(info, "info");
  return {a, descr->fill_mode, descr->diag_type, trans_a};
}

void check_policy(kiln_solve_policy policy) {
  check_enumerator(policy, kiln_solve_policy_auto, "kiln_solve_policy");
}

void solve(kiln_handle handle, kiln_mat_info info, const untyped::Triangle& a, kiln_operation trans_x,
           std::int64_t n, const void* alpha, const void* b, kiln_int ldb, void* x, kiln_int ldx) {
  const std::int64_t m = a.matrix.block_rows * a.matrix.block_dim;
  const bool is_plain = trans_x == kiln_operation_none;
  const auto stored = [&](const void* values, kiln_int leading_dimension) {
    return untyped::Dense{is_plain ? m : n, is_plain ? n : m, leading_dimension,
                          values,           a.matrix.type,    kiln_order_column};
  };
  untyped::bsrsm(handle, info,
                 {a,
                  {alpha, handle->pointer_mode == kiln_pointer_mode_device},
                  trans_x,
                  stored(b, ldb),
                  trans_x,
                  stored(x, ldx)});
}

}  // namespace

#define KILN_BSRSM_TRIANGLE(datatype)                                                                    \
  triangle_of(handle, trans_a, trans_x, nrhs, descr,                                                     \
              {mb, mb, nnzb, block_dim, bsr_row_ptr, bsr_col_ind, bsr_val, datatype, kiln_indextype_i32, \
               dir, kiln_index_base_zero},                                                               \
              info)

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define KILN_DEFINE_BSRSM(prefix, T, datatype)                                                             \
  kiln_status prefix##_buffer_size(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,         \
                                   kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,      \
                                   const kiln_mat_data* descr, const T* bsr_val,                           \
                                   const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind,               \
                                   kiln_int block_dim, kiln_mat_info info, size_t* buffer_size) {          \
    return as_status([&] {                                                                                 \
      ops::bsrsm::check(KILN_BSRSM_TRIANGLE(datatype));                                                    \
      required(buffer_size, "buffer_size") = 0;                                                            \
    });                                                                                                    \
  }                                                                                                        \
  kiln_status prefix##_analysis(                                                                           \
      kiln_handle handle, kiln_direction dir, kiln_operation trans_a, kiln_operation trans_x, kiln_int mb, \
      kiln_int nrhs, kiln_int nnzb, const kiln_mat_data* descr, const T* bsr_val,                          \
      const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind, kiln_int block_dim, kiln_mat_info info,    \
      kiln_analysis_policy analysis, kiln_solve_policy solve, void* /*temp_buffer*/) {                     \
    return as_status([&] {                                                                                 \
      const untyped::Triangle a = KILN_BSRSM_TRIANGLE(datatype);                                           \
      check_enumerator(analysis, kiln_analysis_policy_force, "kiln_analysis_policy");                      \
      check_policy(solve);                                                                                 \
      untyped::bsrsm_analysis(handle, info, a);                                                            \
    });                                                                                                    \
  }                                                                                                        \
  kiln_status prefix##_solve(                                                                              \
      kiln_handle handle, kiln_direction dir, kiln_operation trans_a, kiln_operation trans_x, kiln_int mb, \
      kiln_int nrhs, kiln_int nnzb, const T* alpha, const kiln_mat_data* descr, const T* bsr_val,          \
      const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind, kiln_int block_dim, kiln_mat_info info,    \
      const T* b, kiln_int ldb, T* x, kiln_int ldx, kiln_solve_policy policy, void* /*temp_buffer*/) {     \
    return as_status([&] {                                                                                 \
      const untyped::Triangle a = KILN_BSRSM_TRIANGLE(datatype);                                           \
      check_policy(policy);                                                                                \
      solve(handle, info, a, trans_x, nrhs, alpha, b, ldb, x, ldx);                                        \
    });                                                                                                    \
  }
// NOLINTEND(bugprone-macro-parentheses)

KILN_DEFINE_BSRSM(kiln_sbsrsm, float, kiln_datatype_f32_r)
KILN_DEFINE_BSRSM(kiln_dbsrsm, double, kiln_datatype_f64_r)
KILN_DEFINE_BSRSM(kiln_cbsrsm, kiln_float_complex, kiln_datatype_f32_c)
KILN_DEFINE_BSRSM(kiln_zbsrsm, kiln_double_complex, kiln_datatype_f64_c)

kiln_status kiln_bsrsm_zero_pivot(kiln_handle handle, kiln_mat_info info, kiln_int* position) {
  return as_status([&] {
    Executor& executor = executor_of(handle);
    require_pointer(position, "position");
    const auto row = static_cast<kiln_int>(untyped::bsrsm_zero_pivot(handle, info).value_or(-1));
    if (handle->pointer_mode == kiln_pointer_mode_device) {
      executor.device().copy_and_wait(position, &row, sizeof(row), executor.stream());
    } else {
      *position = row;
    }
    if (row >= 0) fail(kiln_status_zero_pivot, "block row {} has a missing or zero pivot", row);
  });
}

kiln_status kiln_bsrsm_clear(kiln_handle handle, kiln_mat_info info) {
  return as_status([&] {
    data_of(handle);
    required(info, "info") = {};
  });
}
