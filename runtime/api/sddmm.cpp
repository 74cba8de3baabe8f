#include "runtime/ops/sddmm.hpp"

#include "runtime/api/boundary.hpp"

using namespace kiln;

namespace {

untyped::Sddmm call_of(kiln_handle handle, kiln_operation op_a, kiln_operation op_b, const void* alpha,
                       kiln_const_dnmat_descr a, kiln_const_dnmat_descr b, const void* beta,
                       kiln_spmat_descr c, kiln_datatype compute_type, kiln_sddmm_alg alg) {
  const bool on_device = data_of(handle).pointer_mode == kiln_pointer_mode_device;
  check_enumerator(alg, kiln_sddmm_alg_dense, "kiln_sddmm_alg");
  return {.op_a = op_a,
          .op_b = op_b,
          .alpha = {alpha, on_device},
          .a = required(a, "A").matrix,
          .b = required(b, "B").matrix,
          .beta = {beta, on_device},
          .c = required(c, "C").matrix,
          .compute_type = compute_type};
}

}  // namespace

void untyped::sddmm(kiln_handle handle, const Sddmm& call) { ops::sddmm::run(executor_of(handle), call); }

void untyped::sddmm_preprocess(kiln_handle handle, Sparse& c) {
  ops::sddmm::preprocess(executor_of(handle), c);
}

kiln_status kiln_sddmm_buffer_size(kiln_handle handle, kiln_operation op_a, kiln_operation op_b,
                                   const void* alpha, kiln_const_dnmat_descr a, kiln_const_dnmat_descr b,
                                   const void* beta, kiln_spmat_descr c, kiln_datatype compute_type,
                                   kiln_sddmm_alg alg, size_t* buffer_size) {
  return as_status([&] {
    ops::sddmm::check(call_of(handle, op_a, op_b, alpha, a, b, beta, c, compute_type, alg));
    required(buffer_size, "buffer_size") = 0;
  });
}

kiln_status kiln_sddmm_preprocess(kiln_handle handle, kiln_operation op_a, kiln_operation op_b,
                                  const void* alpha, kiln_const_dnmat_descr a, kiln_const_dnmat_descr b,
                                  const void* beta, kiln_spmat_descr c, kiln_datatype compute_type,
                                  kiln_sddmm_alg alg, void* /*buffer*/) {
  return as_status([&] {
    ops::sddmm::check(call_of(handle, op_a, op_b, alpha, a, b, beta, c, compute_type, alg));
    untyped::sddmm_preprocess(handle, c->matrix);
  });
}

kiln_status kiln_sddmm(kiln_handle handle, kiln_operation op_a, kiln_operation op_b, const void* alpha,
                       kiln_const_dnmat_descr a, kiln_const_dnmat_descr b, const void* beta,
                       kiln_spmat_descr c, kiln_datatype compute_type, kiln_sddmm_alg alg, void* /*buffer*/) {
  return as_status(
      [&] { untyped::sddmm(handle, call_of(handle, op_a, op_b, alpha, a, b, beta, c, compute_type, alg)); });
}
