#include "runtime/api/descriptors.hpp"

using namespace kiln;
using namespace kiln::descriptors;
using untyped::Sparse;

namespace {

void require_format(const Sparse& matrix, kiln_format format) {
  if (matrix.format != format)
    fail(kiln_status_invalid_value, "the matrix is {}, but this call is for {}", name_of(matrix.format),
         name_of(format));
}

/// `more` are the outputs that only some formats have.
template <class Void>
kiln_status get_sparse(kiln_const_spmat_descr descr, kiln_format format, int64_t* rows, int64_t* cols,
                       int64_t* entries, Void** indices, Void** values, kiln_indextype* idx_type,
                       kiln_index_base* idx_base, kiln_datatype* data_type, auto... more) {
  const kiln_status status = as_status([&] { require_format(required(descr, "descr").matrix, format); });
  if (status != kiln_status_success) return status;
  return get(descr, Output{rows, &Sparse::rows}, Output{cols, &Sparse::columns},
             Output{entries, &Sparse::entries}, Output{indices, &Sparse::indices},
             Output{values, &Sparse::values}, Output{idx_type, &Sparse::index_type},
             Output{idx_base, &Sparse::base}, Output{data_type, &Sparse::type}, more...);
}

kiln_status set_pointers(kiln_spmat_descr descr, kiln_format format, void* outer, void* indices,
                         void* values) {
  return update(descr, [&](Sparse& matrix) {
    require_format(matrix, format);
    matrix.outer = outer;
    matrix.indices = indices;
    matrix.values = values;
  });
}

kiln_status set_batches(kiln_spmat_descr descr, kiln_format format, int count, int64_t entry_stride,
                        int64_t offset_stride) {
  return update(descr, [&](Sparse& matrix) {
    if (format != kiln_format_coo || matrix.format != kiln_format_coo_aos) require_format(matrix, format);
    matrix.batches = count;
    matrix.batch_strides = {entry_stride, entry_stride, offset_stride};
  });
}

}  // namespace

kiln_status kiln_create_coo_descr(kiln_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz,
                                  void* row_ind, void* col_ind, void* values, kiln_indextype idx_type,
                                  kiln_index_base idx_base, kiln_datatype data_type) {
  return create(descr, Sparse{kiln_format_coo, rows, cols, nnz, row_ind, col_ind, values, data_type, idx_type,
                              idx_type, idx_base});
}

kiln_status kiln_create_const_coo_descr(kiln_const_spmat_descr* descr, int64_t rows, int64_t cols,
                                        int64_t nnz, const void* row_ind, const void* col_ind,
                                        const void* values, kiln_indextype idx_type, kiln_index_base idx_base,
                                        kiln_datatype data_type) {
  return create(descr, Sparse{kiln_format_coo, rows, cols, nnz, row_ind, col_ind, const_cast<void*>(values),
                              data_type, idx_type, idx_type, idx_base});
}

kiln_status kiln_coo_get(kiln_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz, void** row_ind,
                         void** col_ind, void** values, kiln_indextype* idx_type, kiln_index_base* idx_base,
                         kiln_datatype* data_type) {
  return get_sparse(descr, kiln_format_coo, rows, cols, nnz, col_ind, values, idx_type, idx_base, data_type,
                    Output{row_ind, &Sparse::outer});
}

kiln_status kiln_const_coo_get(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz,
                               const void** row_ind, const void** col_ind, const void** values,
                               kiln_indextype* idx_type, kiln_index_base* idx_base,
                               kiln_datatype* data_type) {
  return get_sparse(descr, kiln_format_coo, rows, cols, nnz, col_ind, values, idx_type, idx_base, data_type,
                    Output{row_ind, &Sparse::outer});
}

kiln_status kiln_coo_set_pointers(kiln_spmat_descr descr, void* row_ind, void* col_ind, void* values) {
  return set_pointers(descr, kiln_format_coo, row_ind, col_ind, values);
}

kiln_status kiln_coo_set_strided_batch(kiln_spmat_descr descr, int batch_count, int64_t batch_stride) {
  return set_batches(descr, kiln_format_coo, batch_count, batch_stride, 0);
}

kiln_status kiln_create_coo_aos_descr(kiln_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz,
                                      void* ind, void* values, kiln_indextype idx_type,
                                      kiln_index_base idx_base, kiln_datatype data_type) {
  return create(descr, Sparse{kiln_format_coo_aos, rows, cols, nnz, nullptr, ind, values, data_type, idx_type,
                              idx_type, idx_base});
}

kiln_status kiln_coo_aos_get(kiln_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz, void** ind,
                             void** values, kiln_indextype* idx_type, kiln_index_base* idx_base,
                             kiln_datatype* data_type) {
  return get_sparse(descr, kiln_format_coo_aos, rows, cols, nnz, ind, values, idx_type, idx_base, data_type);
}

kiln_status kiln_const_coo_aos_get(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz,
                                   const void** ind, const void** values, kiln_indextype* idx_type,
                                   kiln_index_base* idx_base, kiln_datatype* data_type) {
  return get_sparse(descr, kiln_format_coo_aos, rows, cols, nnz, ind, values, idx_type, idx_base, data_type);
}

kiln_status kiln_coo_aos_set_pointers(kiln_spmat_descr descr, void* ind, void* values) {
  return set_pointers(descr, kiln_format_coo_aos, nullptr, ind, values);
}

kiln_status kiln_create_csr_descr(kiln_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz,
                                  void* row_ptr, void* col_ind, void* values, kiln_indextype row_ptr_type,
                                  kiln_indextype col_ind_type, kiln_index_base idx_base,
                                  kiln_datatype data_type) {
  return create(descr, Sparse{kiln_format_csr, rows, cols, nnz, row_ptr, col_ind, values, data_type,
                              row_ptr_type, col_ind_type, idx_base});
}

kiln_status kiln_create_const_csr_descr(kiln_const_spmat_descr* descr, int64_t rows, int64_t cols,
                                        int64_t nnz, const void* row_ptr, const void* col_ind,
                                        const void* values, kiln_indextype row_ptr_type,
                                        kiln_indextype col_ind_type, kiln_index_base idx_base,
                                        kiln_datatype data_type) {
  return create(descr, Sparse{kiln_format_csr, rows, cols, nnz, row_ptr, col_ind, const_cast<void*>(values),
                              data_type, row_ptr_type, col_ind_type, idx_base});
}

kiln_status kiln_csr_get(kiln_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz, void** row_ptr,
                         void** col_ind, void** values, kiln_indextype* row_ptr_type,
                         kiln_indextype* col_ind_type, kiln_index_base* idx_base, kiln_datatype* data_type) {
  return get_sparse(descr, kiln_format_csr, rows, cols, nnz, col_ind, values, col_ind_type, idx_base,
                    data_type, Output{row_ptr, &Sparse::outer}, Output{row_ptr_type, &Sparse::outer_type});
}

kiln_status kiln_const_csr_get(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz,
                               const void** row_ptr, const void** col_ind, const void** values,
                               kiln_indextype* row_ptr_type, kiln_indextype* col_ind_type,
                               kiln_index_base* idx_base, kiln_datatype* data_type) {
  return get_sparse(descr, kiln_format_csr, rows, cols, nnz, col_ind, values, col_ind_type, idx_base,
                    data_type, Output{row_ptr, &Sparse::outer}, Output{row_ptr_type, &Sparse::outer_type});
}

kiln_status kiln_csr_set_pointers(kiln_spmat_descr descr, void* row_ptr, void* col_ind, void* values) {
  return set_pointers(descr, kiln_format_csr, row_ptr, col_ind, values);
}

kiln_status kiln_csr_set_strided_batch(kiln_spmat_descr descr, int batch_count, int64_t offsets_batch_stride,
                                       int64_t entries_batch_stride) {
  return set_batches(descr, kiln_format_csr, batch_count, entries_batch_stride, offsets_batch_stride);
}

kiln_status kiln_create_csc_descr(kiln_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz,
                                  void* col_ptr, void* row_ind, void* values, kiln_indextype col_ptr_type,
                                  kiln_indextype row_ind_type, kiln_index_base idx_base,
                                  kiln_datatype data_type) {
  return create(descr, Sparse{kiln_format_csc, rows, cols, nnz, col_ptr, row_ind, values, data_type,
                              col_ptr_type, row_ind_type, idx_base});
}

kiln_status kiln_create_const_csc_descr(kiln_const_spmat_descr* descr, int64_t rows, int64_t cols,
                                        int64_t nnz, const void* col_ptr, const void* row_ind,
                                        const void* values, kiln_indextype col_ptr_type,
                                        kiln_indextype row_ind_type, kiln_index_base idx_base,
                                        kiln_datatype data_type) {
  return create(descr, Sparse{kiln_format_csc, rows, cols, nnz, col_ptr, row_ind, const_cast<void*>(values),
                              data_type, col_ptr_type, row_ind_type, idx_base});
}

kiln_status kiln_csc_get(kiln_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz, void** col_ptr,
                         void** row_ind, void** values, kiln_indextype* col_ptr_type,
                         kiln_indextype* row_ind_type, kiln_index_base* idx_base, kiln_datatype* data_type) {
  return get_sparse(descr, kiln_format_csc, rows, cols, nnz, row_ind, values, row_ind_type, idx_base,
                    data_type, Output{col_ptr, &Sparse::outer}, Output{col_ptr_type, &Sparse::outer_type});
}

kiln_status kiln_const_csc_get(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz,
                               const void** col_ptr, const void** row_ind, const void** values,
                               kiln_indextype* col_ptr_type, kiln_indextype* row_ind_type,
                               kiln_index_base* idx_base, kiln_datatype* data_type) {
  return get_sparse(descr, kiln_format_csc, rows, cols, nnz, row_ind, values, row_ind_type, idx_base,
                    data_type, Output{col_ptr, &Sparse::outer}, Output{col_ptr_type, &Sparse::outer_type});
}

kiln_status kiln_csc_set_pointers(kiln_spmat_descr descr, void* col_ptr, void* row_ind, void* values) {
  return set_pointers(descr, kiln_format_csc, col_ptr, row_ind, values);
}

kiln_status kiln_csc_set_strided_batch(kiln_spmat_descr descr, int batch_count, int64_t offsets_batch_stride,
                                       int64_t entries_batch_stride) {
  return set_batches(descr, kiln_format_csc, batch_count, entries_batch_stride, offsets_batch_stride);
}

kiln_status kiln_create_ell_descr(kiln_spmat_descr* descr, int64_t rows, int64_t cols, void* col_ind,
                                  void* values, int64_t ell_width, kiln_indextype idx_type,
                                  kiln_index_base idx_base, kiln_datatype data_type) {
  return create(descr, Sparse{kiln_format_ell, rows, cols, ell_width, nullptr, col_ind, values, data_type,
                              idx_type, idx_type, idx_base});
}

kiln_status kiln_ell_get(kiln_spmat_descr descr, int64_t* rows, int64_t* cols, void** col_ind, void** values,
                         int64_t* ell_width, kiln_indextype* idx_type, kiln_index_base* idx_base,
                         kiln_datatype* data_type) {
  return get_sparse(descr, kiln_format_ell, rows, cols, ell_width, col_ind, values, idx_type, idx_base,
                    data_type);
}

kiln_status kiln_const_ell_get(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols,
                               const void** col_ind, const void** values, int64_t* ell_width,
                               kiln_indextype* idx_type, kiln_index_base* idx_base,
                               kiln_datatype* data_type) {
  return get_sparse(descr, kiln_format_ell, rows, cols, ell_width, col_ind, values, idx_type, idx_base,
                    data_type);
}

kiln_status kiln_ell_set_pointers(kiln_spmat_descr descr, void* col_ind, void* values) {
  return set_pointers(descr, kiln_format_ell, nullptr, col_ind, values);
}

kiln_status kiln_ell_set_strided_batch(kiln_spmat_descr descr, int batch_count, int64_t batch_stride) {
  return set_batches(descr, kiln_format_ell, batch_count, batch_stride, 0);
}

kiln_status kiln_destroy_spmat_descr(kiln_const_spmat_descr descr) { return destroy(descr); }

kiln_status kiln_spmat_get_strided_batch(kiln_const_spmat_descr descr, int* batch_count) {
  return get(descr, Output{batch_count, &Sparse::batches});
}

kiln_status kiln_spmat_set_strided_batch(kiln_spmat_descr descr, int batch_count) {
  return update(descr, [&](Sparse& matrix) { matrix.batches = batch_count; });
}

kiln_status kiln_spmat_get_size(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz) {
  return get(descr, Output{rows, &Sparse::rows}, Output{cols, &Sparse::columns},
             Output{nnz, &stored_entries});
}

kiln_status kiln_spmat_get_format(kiln_const_spmat_descr descr, kiln_format* format) {
  return get(descr, Output{format, &Sparse::format});
}

kiln_status kiln_spmat_get_index_base(kiln_const_spmat_descr descr, kiln_index_base* idx_base) {
  return get(descr, Output{idx_base, &Sparse::base});
}

kiln_status kiln_spmat_get_values(kiln_spmat_descr descr, void** values) {
  return get(descr, Output{values, &Sparse::values});
}

kiln_status kiln_const_spmat_get_values(kiln_const_spmat_descr descr, const void** values) {
  return get(descr, Output{values, &Sparse::values});
}

kiln_status kiln_spmat_set_values(kiln_spmat_descr descr, void* values) {
  return update(descr, [&](Sparse& matrix) { matrix.values = values; });
}

kiln_status kiln_spmat_get_nnz(kiln_const_spmat_descr descr, int64_t* nnz) {
  return get(descr, Output{nnz, &stored_entries});
}

kiln_status kiln_spmat_set_nnz(kiln_spmat_descr descr, int64_t nnz) {
  // The arrays may be set next, so they are checked when they are used.
  return as_status([&] {
    Sparse& matrix = required(descr, "descr").matrix;
    if (matrix.format == kiln_format_ell)
      fail(kiln_status_invalid_value, "the nnz of ELL follows from its width");
    if (nnz < 0) fail(kiln_status_invalid_size, "nnz is {}, a negative size", nnz);
    matrix.entries = nnz;
  });
}
