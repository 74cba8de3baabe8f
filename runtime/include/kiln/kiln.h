/* kiln's C interface. A rocBLAS or rocSPARSE call ports by replacing its prefix with `kiln_`. */
#ifndef KILN_KILN_H
#define KILN_KILN_H

/* NOLINTBEGIN(modernize-*): this is C. */

#include <stddef.h>
#include <stdint.h>

#define KILN_VERSION_MAJOR 0
#define KILN_VERSION_MINOR 1
#define KILN_VERSION_PATCH 0

#ifdef __cplusplus
/* Any int is then a value of the type, as in C, so a bad one can be reported. */
#define KILN_ENUM_BASE : int
extern "C" {
#else
#define KILN_ENUM_BASE
#endif

/* Types */

typedef enum kiln_status KILN_ENUM_BASE {
  kiln_status_success = 0,
  kiln_status_invalid_handle = 1,
  kiln_status_not_implemented = 2,
  kiln_status_invalid_pointer = 3,
  kiln_status_invalid_size = 4,
  kiln_status_memory_error = 5,
  kiln_status_internal_error = 6,
  kiln_status_invalid_value = 7,
  kiln_status_zero_pivot = 9,
  kiln_status_not_initialized = 10,
  kiln_status_requires_sorted_storage = 12,
  kiln_status_no_device = 100,
  kiln_status_compile_error = 101,
  /* The call has to wait for the stream, which is being captured. The capture is intact. */
  kiln_status_not_capturable = 102
} kiln_status;

typedef enum kiln_pointer_mode KILN_ENUM_BASE {
  kiln_pointer_mode_host = 0,
  kiln_pointer_mode_device = 1
} kiln_pointer_mode;

typedef enum kiln_operation KILN_ENUM_BASE {
  kiln_operation_none = 111,
  kiln_operation_transpose = 112,
  kiln_operation_conjugate_transpose = 113
} kiln_operation;

typedef enum kiln_datatype KILN_ENUM_BASE {
  kiln_datatype_f16_r = 150,
  kiln_datatype_f32_r = 151,
  kiln_datatype_f64_r = 152,
  kiln_datatype_f32_c = 154,
  kiln_datatype_f64_c = 155,
  kiln_datatype_bf16_r = 168
} kiln_datatype;

typedef enum kiln_indextype KILN_ENUM_BASE { kiln_indextype_i32 = 2, kiln_indextype_i64 = 3 } kiln_indextype;
typedef enum kiln_index_base KILN_ENUM_BASE {
  kiln_index_base_zero = 0,
  kiln_index_base_one = 1
} kiln_index_base;
typedef enum kiln_order KILN_ENUM_BASE { kiln_order_row = 0, kiln_order_column = 1 } kiln_order;
typedef enum kiln_format KILN_ENUM_BASE {
  kiln_format_coo = 0,
  kiln_format_coo_aos = 1,
  kiln_format_csr = 2,
  kiln_format_csc = 3,
  kiln_format_ell = 4
} kiln_format;

/* How the values of a block are stored. */
typedef enum kiln_direction KILN_ENUM_BASE {
  kiln_direction_row = 0,
  kiln_direction_column = 1
} kiln_direction;

typedef enum kiln_matrix_type KILN_ENUM_BASE {
  kiln_matrix_type_general = 0,
  kiln_matrix_type_symmetric = 1,
  kiln_matrix_type_hermitian = 2,
  kiln_matrix_type_triangular = 3
} kiln_matrix_type;

typedef enum kiln_storage_mode KILN_ENUM_BASE {
  kiln_storage_mode_sorted = 0,
  kiln_storage_mode_unsorted = 1
} kiln_storage_mode;

typedef enum kiln_fill_mode KILN_ENUM_BASE {
  kiln_fill_mode_lower = 0,
  kiln_fill_mode_upper = 1
} kiln_fill_mode;

typedef enum kiln_diag_type KILN_ENUM_BASE {
  kiln_diag_type_non_unit = 0,
  kiln_diag_type_unit = 1
} kiln_diag_type;

/* Both analyse the pattern that is passed. */
typedef enum kiln_analysis_policy KILN_ENUM_BASE {
  kiln_analysis_policy_reuse = 0,
  kiln_analysis_policy_force = 1
} kiln_analysis_policy;

typedef enum kiln_solve_policy KILN_ENUM_BASE { kiln_solve_policy_auto = 0 } kiln_solve_policy;

/* Both give the same result at the same speed: the tuner chooses the algorithm. */
typedef enum kiln_sddmm_alg KILN_ENUM_BASE {
  kiln_sddmm_alg_default = 0,
  kiln_sddmm_alg_dense = 1
} kiln_sddmm_alg;

typedef int32_t kiln_int;
typedef int64_t kiln_stride;

/* The bits of IEEE binary16, and the upper half of a float. */
typedef struct kiln_half {
  uint16_t data;
} kiln_half;

typedef struct kiln_bfloat16 {
  uint16_t data;
} kiln_bfloat16;

typedef struct kiln_float_complex {
  float x, y;
} kiln_float_complex;

typedef struct kiln_double_complex {
  double x, y;
} kiln_double_complex;

typedef struct kiln_handle_data* kiln_handle;
typedef struct kiln_mat_data* kiln_mat_descr;
typedef struct kiln_mat_info_data* kiln_mat_info;
typedef struct kiln_spmat_data* kiln_spmat_descr;
typedef const struct kiln_spmat_data* kiln_const_spmat_descr;
typedef struct kiln_dnmat_data* kiln_dnmat_descr;
typedef const struct kiln_dnmat_data* kiln_const_dnmat_descr;

/* Errors */

/* Why this thread's most recent failed call failed. */
const char* kiln_last_error(void);
const char* kiln_get_status_name(kiln_status status);
const char* kiln_get_status_description(kiln_status status);

/* Handles. A handle serves one thread at a time. */

/* On the calling thread's current device or context. */
kiln_status kiln_create_handle(kiln_handle* handle);
/* On a device as `kiln devices` numbers them. The thread's current device stays as it is. */
kiln_status kiln_create_handle_on_device(kiln_handle* handle, int device);
kiln_status kiln_destroy_handle(kiln_handle handle);

/* `stream` is a hipStream_t or cudaStream_t. */
kiln_status kiln_set_stream(kiln_handle handle, void* stream);
/* `stream` points to a hipStream_t, cudaStream_t or void*. */
kiln_status kiln_get_stream(kiln_handle handle, void* stream);
kiln_status kiln_set_pointer_mode(kiln_handle handle, kiln_pointer_mode mode);
kiln_status kiln_get_pointer_mode(kiln_handle handle, kiln_pointer_mode* mode);
/* major * 100000 + minor * 100 + patch */
kiln_status kiln_get_version(kiln_handle handle, int* version);

/* Device memory, for programs that should run on any back end. Memory from the vendor's calls works too. */

kiln_status kiln_malloc(kiln_handle handle, void** pointer, size_t bytes);
kiln_status kiln_free(kiln_handle handle, void* pointer);
/* Copies in either direction, after the work on the handle's stream, and waits. */
kiln_status kiln_memcpy(kiln_handle handle, void* destination, const void* source, size_t bytes);
kiln_status kiln_synchronize(kiln_handle handle);

/* Properties of a matrix that is passed as arrays. A new one is general, sorted, counted from 0, lower and
 * non-unit, and that is also what the getters say of a null one. */

kiln_status kiln_create_mat_descr(kiln_mat_descr* descr);
kiln_status kiln_copy_mat_descr(kiln_mat_descr dest, const struct kiln_mat_data* src);
kiln_status kiln_destroy_mat_descr(kiln_mat_descr descr);
kiln_status kiln_set_mat_index_base(kiln_mat_descr descr, kiln_index_base base);
kiln_index_base kiln_get_mat_index_base(const struct kiln_mat_data* descr);
kiln_status kiln_set_mat_type(kiln_mat_descr descr, kiln_matrix_type type);
kiln_matrix_type kiln_get_mat_type(const struct kiln_mat_data* descr);
kiln_status kiln_set_mat_storage_mode(kiln_mat_descr descr, kiln_storage_mode storage_mode);
kiln_storage_mode kiln_get_mat_storage_mode(const struct kiln_mat_data* descr);
kiln_status kiln_set_mat_fill_mode(kiln_mat_descr descr, kiln_fill_mode fill_mode);
kiln_fill_mode kiln_get_mat_fill_mode(const struct kiln_mat_data* descr);
kiln_status kiln_set_mat_diag_type(kiln_mat_descr descr, kiln_diag_type diag_type);
kiln_diag_type kiln_get_mat_diag_type(const struct kiln_mat_data* descr);

/* What analyses have learned of a matrix. A copy has the same analyses, and the pivot that the last of them
 * found. */

kiln_status kiln_create_mat_info(kiln_mat_info* info);
kiln_status kiln_copy_mat_info(kiln_mat_info dest, const struct kiln_mat_info_data* src);
kiln_status kiln_destroy_mat_info(kiln_mat_info info);

/* bsrmm: C = alpha * A * op(B) + beta * C. A is general, with mb x kb blocks of block_dim x block_dim, and is
 * not transposed. B and C are stored by columns, and op(B) and C have n of them. */

kiln_status kiln_sbsrmm(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                        kiln_operation trans_b, kiln_int mb, kiln_int n, kiln_int kb, kiln_int nnzb,
                        const float* alpha, const struct kiln_mat_data* descr, const float* bsr_val,
                        const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind, kiln_int block_dim,
                        const float* b, kiln_int ldb, const float* beta, float* c, kiln_int ldc);
kiln_status kiln_dbsrmm(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                        kiln_operation trans_b, kiln_int mb, kiln_int n, kiln_int kb, kiln_int nnzb,
                        const double* alpha, const struct kiln_mat_data* descr, const double* bsr_val,
                        const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind, kiln_int block_dim,
                        const double* b, kiln_int ldb, const double* beta, double* c, kiln_int ldc);
kiln_status kiln_cbsrmm(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                        kiln_operation trans_b, kiln_int mb, kiln_int n, kiln_int kb, kiln_int nnzb,
                        const kiln_float_complex* alpha, const struct kiln_mat_data* descr,
                        const kiln_float_complex* bsr_val, const kiln_int* bsr_row_ptr,
                        const kiln_int* bsr_col_ind, kiln_int block_dim, const kiln_float_complex* b,
                        kiln_int ldb, const kiln_float_complex* beta, kiln_float_complex* c, kiln_int ldc);
kiln_status kiln_zbsrmm(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                        kiln_operation trans_b, kiln_int mb, kiln_int n, kiln_int kb, kiln_int nnzb,
                        const kiln_double_complex* alpha, const struct kiln_mat_data* descr,
                        const kiln_double_complex* bsr_val, const kiln_int* bsr_row_ptr,
                        const kiln_int* bsr_col_ind, kiln_int block_dim, const kiln_double_complex* b,
                        kiln_int ldb, const kiln_double_complex* beta, kiln_double_complex* c, kiln_int ldc);

/* bsrsm: solves op(A) * op(X) = alpha * op(B), where `descr` says which triangle of A counts. B and X are
 * stored by columns, trans_x applies to both, and X may be B. The buffer size is 0, and the buffer may be
 * null. */

kiln_status kiln_sbsrsm_buffer_size(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                                    kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,
                                    const struct kiln_mat_data* descr, const float* bsr_val,
                                    const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind,
                                    kiln_int block_dim, kiln_mat_info info, size_t* buffer_size);
kiln_status kiln_dbsrsm_buffer_size(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                                    kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,
                                    const struct kiln_mat_data* descr, const double* bsr_val,
                                    const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind,
                                    kiln_int block_dim, kiln_mat_info info, size_t* buffer_size);
kiln_status kiln_cbsrsm_buffer_size(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                                    kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,
                                    const struct kiln_mat_data* descr, const kiln_float_complex* bsr_val,
                                    const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind,
                                    kiln_int block_dim, kiln_mat_info info, size_t* buffer_size);
kiln_status kiln_zbsrsm_buffer_size(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                                    kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,
                                    const struct kiln_mat_data* descr, const kiln_double_complex* bsr_val,
                                    const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind,
                                    kiln_int block_dim, kiln_mat_info info, size_t* buffer_size);

/* Checks and orders the pattern, for any values and any nrhs. Waits for the stream. */
kiln_status kiln_sbsrsm_analysis(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                                 kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,
                                 const struct kiln_mat_data* descr, const float* bsr_val,
                                 const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind, kiln_int block_dim,
                                 kiln_mat_info info, kiln_analysis_policy analysis, kiln_solve_policy solve,
                                 void* temp_buffer);
kiln_status kiln_dbsrsm_analysis(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                                 kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,
                                 const struct kiln_mat_data* descr, const double* bsr_val,
                                 const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind, kiln_int block_dim,
                                 kiln_mat_info info, kiln_analysis_policy analysis, kiln_solve_policy solve,
                                 void* temp_buffer);
kiln_status kiln_cbsrsm_analysis(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                                 kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,
                                 const struct kiln_mat_data* descr, const kiln_float_complex* bsr_val,
                                 const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind, kiln_int block_dim,
                                 kiln_mat_info info, kiln_analysis_policy analysis, kiln_solve_policy solve,
                                 void* temp_buffer);
kiln_status kiln_zbsrsm_analysis(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                                 kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,
                                 const struct kiln_mat_data* descr, const kiln_double_complex* bsr_val,
                                 const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind, kiln_int block_dim,
                                 kiln_mat_info info, kiln_analysis_policy analysis, kiln_solve_policy solve,
                                 void* temp_buffer);

kiln_status kiln_sbsrsm_solve(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                              kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,
                              const float* alpha, const struct kiln_mat_data* descr, const float* bsr_val,
                              const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind, kiln_int block_dim,
                              kiln_mat_info info, const float* b, kiln_int ldb, float* x, kiln_int ldx,
                              kiln_solve_policy policy, void* temp_buffer);
kiln_status kiln_dbsrsm_solve(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                              kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,
                              const double* alpha, const struct kiln_mat_data* descr, const double* bsr_val,
                              const kiln_int* bsr_row_ptr, const kiln_int* bsr_col_ind, kiln_int block_dim,
                              kiln_mat_info info, const double* b, kiln_int ldb, double* x, kiln_int ldx,
                              kiln_solve_policy policy, void* temp_buffer);
kiln_status kiln_cbsrsm_solve(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                              kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,
                              const kiln_float_complex* alpha, const struct kiln_mat_data* descr,
                              const kiln_float_complex* bsr_val, const kiln_int* bsr_row_ptr,
                              const kiln_int* bsr_col_ind, kiln_int block_dim, kiln_mat_info info,
                              const kiln_float_complex* b, kiln_int ldb, kiln_float_complex* x, kiln_int ldx,
                              kiln_solve_policy policy, void* temp_buffer);
kiln_status kiln_zbsrsm_solve(kiln_handle handle, kiln_direction dir, kiln_operation trans_a,
                              kiln_operation trans_x, kiln_int mb, kiln_int nrhs, kiln_int nnzb,
                              const kiln_double_complex* alpha, const struct kiln_mat_data* descr,
                              const kiln_double_complex* bsr_val, const kiln_int* bsr_row_ptr,
                              const kiln_int* bsr_col_ind, kiln_int block_dim, kiln_mat_info info,
                              const kiln_double_complex* b, kiln_int ldb, kiln_double_complex* x,
                              kiln_int ldx, kiln_solve_policy policy, void* temp_buffer);

/* The lowest block row, plus the base, whose pivot the last analysis or solve found missing or zero, with
 * kiln_status_zero_pivot; else -1. `position` follows the pointer mode. Waits for the stream. */
kiln_status kiln_bsrsm_zero_pivot(kiln_handle handle, kiln_mat_info info, kiln_int* position);
/* Forgets all of the info's analyses. */
kiln_status kiln_bsrsm_clear(kiln_handle handle, kiln_mat_info info);

#ifdef __cplusplus
}
#endif
#undef KILN_ENUM_BASE

/* NOLINTEND(modernize-*) */

#include <kiln/reductions.h> /* NOLINT(misc-header-include-cycle): either can be included first. */
#include <kiln/sddmm.h>      /* NOLINT(misc-header-include-cycle): likewise. */

#endif
