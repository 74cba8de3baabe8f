#include "runtime/api/descriptors.hpp"

using namespace kiln;
using namespace kiln::descriptors;
using untyped::Dense;

namespace {

template <class Void>
kiln_status get_dense(kiln_const_dnmat_descr descr, int64_t* rows, int64_t* cols, int64_t* ld, Void** values,
                      kiln_datatype* data_type, kiln_order* order) {
  return get(descr, Output{rows, &Dense::rows}, Output{cols, &Dense::columns},
             Output{ld, &Dense::leading_dimension}, Output{values, &Dense::values},
             Output{data_type, &Dense::type}, Output{order, &Dense::order});
}

}  // namespace

kiln_status kiln_create_dnmat_descr(kiln_dnmat_descr* descr, int64_t rows, int64_t cols, int64_t ld,
                                    void* values, kiln_datatype data_type, kiln_order order) {
  return create(descr, Dense{rows, cols, ld, values, data_type, order});
}

kiln_status kiln_create_const_dnmat_descr(kiln_const_dnmat_descr* descr, int64_t rows, int64_t cols,
                                          int64_t ld, const void* values, kiln_datatype data_type,
                                          kiln_order order) {
  return create(descr, Dense{rows, cols, ld, values, data_type, order});
}

kiln_status kiln_destroy_dnmat_descr(kiln_const_dnmat_descr descr) { return destroy(descr); }

kiln_status kiln_dnmat_get(kiln_dnmat_descr descr, int64_t* rows, int64_t* cols, int64_t* ld, void** values,
                           kiln_datatype* data_type, kiln_order* order) {
  return get_dense(descr, rows, cols, ld, values, data_type, order);
}

kiln_status kiln_const_dnmat_get(kiln_const_dnmat_descr descr, int64_t* rows, int64_t* cols, int64_t* ld,
                                 const void** values, kiln_datatype* data_type, kiln_order* order) {
  return get_dense(descr, rows, cols, ld, values, data_type, order);
}

kiln_status kiln_dnmat_get_values(kiln_dnmat_descr descr, void** values) {
  return get(descr, Output{values, &Dense::values});
}

kiln_status kiln_const_dnmat_get_values(kiln_const_dnmat_descr descr, const void** values) {
  return get(descr, Output{values, &Dense::values});
}

kiln_status kiln_dnmat_set_values(kiln_dnmat_descr descr, void* values) {
  return update(descr, [&](Dense& matrix) { matrix.values = values; });
}

kiln_status kiln_dnmat_set_strided_batch(kiln_dnmat_descr descr, int batch_count, int64_t batch_stride) {
  return update(descr, [&](Dense& matrix) {
    matrix.batches = batch_count;
    matrix.batch_stride = batch_stride;
  });
}

kiln_status kiln_dnmat_get_strided_batch(kiln_const_dnmat_descr descr, int* batch_count,
                                         int64_t* batch_stride) {
  return get(descr, Output{batch_count, &Dense::batches}, Output{batch_stride, &Dense::batch_stride});
}
