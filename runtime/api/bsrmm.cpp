#include "runtime/ops/bsrmm.hpp"

#include "runtime/api/boundary.hpp"
#include "runtime/ops/operands.hpp"

using namespace kiln;

void untyped::bsrmm(kiln_handle handle, const Bsrmm& call) { ops::bsrmm::run(executor_of(handle), call); }

namespace {

void multiply(kiln_handle handle, kiln_operation trans_a, kiln_operation trans_b, const void* alpha,
              const kiln_mat_data* descr, untyped::Bsr a, std::int64_t n, const void* b, kiln_int ldb,
              const void* beta, void* c, kiln_int ldc) {
  const bool on_device = data_of(handle).pointer_mode == kiln_pointer_mode_device;
  check_enumerator(a.direction, kiln_direction_column, "kiln_direction");
  check_operation(trans_a, "trans_a");
  check_operation(trans_b, "trans_b");
  a.base = required(descr, "descr").base;
  if (trans_a != kiln_operation_none) fail(kiln_status_not_implemented, "A cannot be transposed");
  require_general(*descr);
  const std::int64_t k = a.block_columns * a.block_dim;
  const bool is_plain = trans_b == kiln_operation_none;
  const untyped::Dense stored_b{is_plain ? k : n, is_plain ? n : k, ldb, b, a.type, kiln_order_column};
  const untyped::Dense stored_c{a.block_rows * a.block_dim, n, ldc, c, a.type, kiln_order_column};
  untyped::bsrmm(handle, {trans_b, {alpha, on_device}, a, stored_b, {beta, on_device}, stored_c});
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T is a type.
#define KILN_DEFINE_BSRMM(name, T, datatype)                                                                 \
  kiln_status name(kiln_handle handle, kiln_direction dir, kiln_operation trans_a, kiln_operation trans_b,   \
                   kiln_int mb, kiln_int n, kiln_int kb, kiln_int nnzb, const T* alpha,                      \
                   const kiln_mat_data* descr, const T* bsr_val, const kiln_int* bsr_row_ptr,                \
                   const kiln_int* bsr_col_ind, kiln_int block_dim, const T* b, kiln_int ldb, const T* beta, \
                   T* c, kiln_int ldc) {                                                                     \
    return as_status([&] {                                                                                   \
      multiply(handle, trans_a, trans_b, alpha, descr,                                                       \
               {mb, kb, nnzb, block_dim, bsr_row_ptr, bsr_col_ind, bsr_val, datatype, kiln_indextype_i32,    \
                dir, kiln_index_base_zero},                                                                  \
               n, b, ldb, beta, c, ldc);                                                                     \
    });                                                                                                      \
  }
// NOLINTEND(bugprone-macro-parentheses)

KILN_DEFINE_BSRMM(kiln_sbsrmm, float, kiln_datatype_f32_r)
KILN_DEFINE_BSRMM(kiln_dbsrmm, double, kiln_datatype_f64_r)
KILN_DEFINE_BSRMM(kiln_cbsrmm, kiln_float_complex, kiln_datatype_f32_c)
KILN_DEFINE_BSRMM(kiln_zbsrmm, kiln_double_complex, kiln_datatype_f64_c)
