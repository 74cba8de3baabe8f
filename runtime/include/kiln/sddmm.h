/* SDDMM, and the descriptors of its dense and sparse matrices. */
#ifndef KILN_SDDMM_H
#define KILN_SDDMM_H

#include <kiln/kiln.h> /* NOLINT(misc-header-include-cycle): either can be included first. */

#ifdef __cplusplus
extern "C" {
#endif

/* Dense matrices. A descriptor does not own its arrays. */

kiln_status kiln_create_dnmat_descr(kiln_dnmat_descr* descr, int64_t rows, int64_t cols, int64_t ld,
                                    void* values, kiln_datatype data_type, kiln_order order);
kiln_status kiln_create_const_dnmat_descr(kiln_const_dnmat_descr* descr, int64_t rows, int64_t cols,
                                          int64_t ld, const void* values, kiln_datatype data_type,
                                          kiln_order order);
kiln_status kiln_destroy_dnmat_descr(kiln_const_dnmat_descr descr);
kiln_status kiln_dnmat_get(kiln_dnmat_descr descr, int64_t* rows, int64_t* cols, int64_t* ld, void** values,
                           kiln_datatype* data_type, kiln_order* order);
kiln_status kiln_const_dnmat_get(kiln_const_dnmat_descr descr, int64_t* rows, int64_t* cols, int64_t* ld,
                                 const void** values, kiln_datatype* data_type, kiln_order* order);
kiln_status kiln_dnmat_get_values(kiln_dnmat_descr descr, void** values);
kiln_status kiln_const_dnmat_get_values(kiln_const_dnmat_descr descr, const void** values);
kiln_status kiln_dnmat_set_values(kiln_dnmat_descr descr, void* values);
/* The stride counts elements. With 0, or a count of 1, every product of a batch takes the same matrix. */
kiln_status kiln_dnmat_set_strided_batch(kiln_dnmat_descr descr, int batch_count, int64_t batch_stride);
kiln_status kiln_dnmat_get_strided_batch(kiln_const_dnmat_descr descr, int* batch_count,
                                         int64_t* batch_stride);

/* Sparse matrices. A batch stride counts entries, and moves the indices with the values. */

/* COO. Entries may be unsorted or repeated; one with a negative index is padding. */
kiln_status kiln_create_coo_descr(kiln_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz,
                                  void* row_ind, void* col_ind, void* values, kiln_indextype idx_type,
                                  kiln_index_base idx_base, kiln_datatype data_type);
kiln_status kiln_create_const_coo_descr(kiln_const_spmat_descr* descr, int64_t rows, int64_t cols,
                                        int64_t nnz, const void* row_ind, const void* col_ind,
                                        const void* values, kiln_indextype idx_type, kiln_index_base idx_base,
                                        kiln_datatype data_type);
kiln_status kiln_coo_get(kiln_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz, void** row_ind,
                         void** col_ind, void** values, kiln_indextype* idx_type, kiln_index_base* idx_base,
                         kiln_datatype* data_type);
kiln_status kiln_const_coo_get(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz,
                               const void** row_ind, const void** col_ind, const void** values,
                               kiln_indextype* idx_type, kiln_index_base* idx_base, kiln_datatype* data_type);
kiln_status kiln_coo_set_pointers(kiln_spmat_descr descr, void* row_ind, void* col_ind, void* values);
kiln_status kiln_coo_set_strided_batch(kiln_spmat_descr descr, int batch_count, int64_t batch_stride);

/* COO with each entry's row and column side by side. `kiln_coo_set_strided_batch` serves it too. */
kiln_status kiln_create_coo_aos_descr(kiln_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz,
                                      void* ind, void* values, kiln_indextype idx_type,
                                      kiln_index_base idx_base, kiln_datatype data_type);
kiln_status kiln_coo_aos_get(kiln_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz, void** ind,
                             void** values, kiln_indextype* idx_type, kiln_index_base* idx_base,
                             kiln_datatype* data_type);
kiln_status kiln_const_coo_aos_get(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz,
                                   const void** ind, const void** values, kiln_indextype* idx_type,
                                   kiln_index_base* idx_base, kiln_datatype* data_type);
kiln_status kiln_coo_aos_set_pointers(kiln_spmat_descr descr, void* ind, void* values);

/* CSR. Entries that the offsets do not cover are padding. */
kiln_status kiln_create_csr_descr(kiln_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz,
                                  void* row_ptr, void* col_ind, void* values, kiln_indextype row_ptr_type,
                                  kiln_indextype col_ind_type, kiln_index_base idx_base,
                                  kiln_datatype data_type);
kiln_status kiln_create_const_csr_descr(kiln_const_spmat_descr* descr, int64_t rows, int64_t cols,
                                        int64_t nnz, const void* row_ptr, const void* col_ind,
                                        const void* values, kiln_indextype row_ptr_type,
                                        kiln_indextype col_ind_type, kiln_index_base idx_base,
                                        kiln_datatype data_type);
kiln_status kiln_csr_get(kiln_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz, void** row_ptr,
                         void** col_ind, void** values, kiln_indextype* row_ptr_type,
                         kiln_indextype* col_ind_type, kiln_index_base* idx_base, kiln_datatype* data_type);
kiln_status kiln_const_csr_get(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz,
                               const void** row_ptr, const void** col_ind, const void** values,
                               kiln_indextype* row_ptr_type, kiln_indextype* col_ind_type,
                               kiln_index_base* idx_base, kiln_datatype* data_type);
kiln_status kiln_csr_set_pointers(kiln_spmat_descr descr, void* row_ptr, void* col_ind, void* values);
kiln_status kiln_csr_set_strided_batch(kiln_spmat_descr descr, int batch_count, int64_t offsets_batch_stride,
                                       int64_t entries_batch_stride);

/* CSC, likewise. */
kiln_status kiln_create_csc_descr(kiln_spmat_descr* descr, int64_t rows, int64_t cols, int64_t nnz,
                                  void* col_ptr, void* row_ind, void* values, kiln_indextype col_ptr_type,
                                  kiln_indextype row_ind_type, kiln_index_base idx_base,
                                  kiln_datatype data_type);
kiln_status kiln_create_const_csc_descr(kiln_const_spmat_descr* descr, int64_t rows, int64_t cols,
                                        int64_t nnz, const void* col_ptr, const void* row_ind,
                                        const void* values, kiln_indextype col_ptr_type,
                                        kiln_indextype row_ind_type, kiln_index_base idx_base,
                                        kiln_datatype data_type);
kiln_status kiln_csc_get(kiln_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz, void** col_ptr,
                         void** row_ind, void** values, kiln_indextype* col_ptr_type,
                         kiln_indextype* row_ind_type, kiln_index_base* idx_base, kiln_datatype* data_type);
kiln_status kiln_const_csc_get(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz,
                               const void** col_ptr, const void** row_ind, const void** values,
                               kiln_indextype* col_ptr_type, kiln_indextype* row_ind_type,
                               kiln_index_base* idx_base, kiln_datatype* data_type);
kiln_status kiln_csc_set_pointers(kiln_spmat_descr descr, void* col_ptr, void* row_ind, void* values);
kiln_status kiln_csc_set_strided_batch(kiln_spmat_descr descr, int batch_count, int64_t offsets_batch_stride,
                                       int64_t entries_batch_stride);

/* ELL. Both arrays are rows x ell_width, stored by columns. A negative index is padding. */
kiln_status kiln_create_ell_descr(kiln_spmat_descr* descr, int64_t rows, int64_t cols, void* col_ind,
                                  void* values, int64_t ell_width, kiln_indextype idx_type,
                                  kiln_index_base idx_base, kiln_datatype data_type);
kiln_status kiln_ell_get(kiln_spmat_descr descr, int64_t* rows, int64_t* cols, void** col_ind, void** values,
                         int64_t* ell_width, kiln_indextype* idx_type, kiln_index_base* idx_base,
                         kiln_datatype* data_type);
kiln_status kiln_const_ell_get(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols,
                               const void** col_ind, const void** values, int64_t* ell_width,
                               kiln_indextype* idx_type, kiln_index_base* idx_base, kiln_datatype* data_type);
kiln_status kiln_ell_set_pointers(kiln_spmat_descr descr, void* col_ind, void* values);
kiln_status kiln_ell_set_strided_batch(kiln_spmat_descr descr, int batch_count, int64_t batch_stride);

/* Any format. */
kiln_status kiln_destroy_spmat_descr(kiln_const_spmat_descr descr);
kiln_status kiln_spmat_get_strided_batch(kiln_const_spmat_descr descr, int* batch_count);
/* Keeps the strides. */
kiln_status kiln_spmat_set_strided_batch(kiln_spmat_descr descr, int batch_count);
kiln_status kiln_spmat_get_size(kiln_const_spmat_descr descr, int64_t* rows, int64_t* cols, int64_t* nnz);
kiln_status kiln_spmat_get_format(kiln_const_spmat_descr descr, kiln_format* format);
kiln_status kiln_spmat_get_index_base(kiln_const_spmat_descr descr, kiln_index_base* idx_base);
kiln_status kiln_spmat_get_values(kiln_spmat_descr descr, void** values);
kiln_status kiln_const_spmat_get_values(kiln_const_spmat_descr descr, const void** values);
kiln_status kiln_spmat_set_values(kiln_spmat_descr descr, void* values);
kiln_status kiln_spmat_get_nnz(kiln_const_spmat_descr descr, int64_t* nnz);
kiln_status kiln_spmat_set_nnz(kiln_spmat_descr descr, int64_t nnz);

/* SDDMM: each entry (i, j) of C becomes alpha * (row i of op(A) . column j of op(B)) + beta * its old value.
 */

kiln_status kiln_sddmm_buffer_size(kiln_handle handle, kiln_operation op_a, kiln_operation op_b,
                                   const void* alpha, kiln_const_dnmat_descr a, kiln_const_dnmat_descr b,
                                   const void* beta, kiln_spmat_descr c, kiln_datatype compute_type,
                                   kiln_sddmm_alg alg, size_t* buffer_size);
/* Optional. Reports an index out of range, and notes in `c` what helps to choose a kernel. Waits for the
 * stream. */
kiln_status kiln_sddmm_preprocess(kiln_handle handle, kiln_operation op_a, kiln_operation op_b,
                                  const void* alpha, kiln_const_dnmat_descr a, kiln_const_dnmat_descr b,
                                  const void* beta, kiln_spmat_descr c, kiln_datatype compute_type,
                                  kiln_sddmm_alg alg, void* buffer);
kiln_status kiln_sddmm(kiln_handle handle, kiln_operation op_a, kiln_operation op_b, const void* alpha,
                       kiln_const_dnmat_descr a, kiln_const_dnmat_descr b, const void* beta,
                       kiln_spmat_descr c, kiln_datatype compute_type, kiln_sddmm_alg alg, void* buffer);

#ifdef __cplusplus
}
#endif

#endif
