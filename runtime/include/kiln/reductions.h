/* Reductions. Results follow the pointer mode, and one on the host waits for the stream.
 *
 * Each name in the two tables stands for six functions. For kiln_sdot and kiln_sasum they are
 *
 *   kiln_sdot(handle, n, x, incx, y, incy, result)
 *   kiln_sdot_batched(handle, n, x_pointers, incx, y_pointers, incy, batch_count, results)
 *   kiln_sdot_strided_batched(handle, n, x, incx, stridex, y, incy, stridey, batch_count, results)
 *   kiln_sasum(handle, n, x, incx, result)
 *   kiln_sasum_batched(handle, n, x_pointers, incx, batch_count, results)
 *   kiln_sasum_strided_batched(handle, n, x, incx, stridex, batch_count, results)
 *
 * and each of those with _64 appended, which takes and gives int64_t in place of kiln_int. */
#ifndef KILN_REDUCTIONS_H
#define KILN_REDUCTIONS_H

#include <kiln/kiln.h> /* NOLINT(misc-header-include-cycle): either can be included first. */

#ifdef __cplusplus
extern "C" {
#endif

/* clang-format off */
/* The name, the operation, and the type of x, y and the result. dotc conjugates x. */
#define KILN_DOTS(X, suffix, Int)                          \
  X(kiln_sdot,   dot,  float,               suffix, Int)   \
  X(kiln_ddot,   dot,  double,              suffix, Int)   \
  X(kiln_hdot,   dot,  kiln_half,           suffix, Int)   \
  X(kiln_bfdot,  dot,  kiln_bfloat16,       suffix, Int)   \
  X(kiln_cdotu,  dot,  kiln_float_complex,  suffix, Int)   \
  X(kiln_cdotc,  dotc, kiln_float_complex,  suffix, Int)   \
  X(kiln_zdotu,  dot,  kiln_double_complex, suffix, Int)   \
  X(kiln_zdotc,  dotc, kiln_double_complex, suffix, Int)

/* The name, the operation, the type of x, and that of the result. Indices count from 1. */
#define KILN_MEASURES(X, suffix, Int)                                \
  X(kiln_sasum,  asum,  float,               float,  suffix, Int)    \
  X(kiln_dasum,  asum,  double,              double, suffix, Int)    \
  X(kiln_scasum, asum,  kiln_float_complex,  float,  suffix, Int)    \
  X(kiln_dzasum, asum,  kiln_double_complex, double, suffix, Int)    \
  X(kiln_snrm2,  nrm2,  float,               float,  suffix, Int)    \
  X(kiln_dnrm2,  nrm2,  double,              double, suffix, Int)    \
  X(kiln_scnrm2, nrm2,  kiln_float_complex,  float,  suffix, Int)    \
  X(kiln_dznrm2, nrm2,  kiln_double_complex, double, suffix, Int)    \
  X(kiln_isamax, iamax, float,               Int,    suffix, Int)    \
  X(kiln_idamax, iamax, double,              Int,    suffix, Int)    \
  X(kiln_icamax, iamax, kiln_float_complex,  Int,    suffix, Int)    \
  X(kiln_izamax, iamax, kiln_double_complex, Int,    suffix, Int)    \
  X(kiln_isamin, iamin, float,               Int,    suffix, Int)    \
  X(kiln_idamin, iamin, double,              Int,    suffix, Int)    \
  X(kiln_icamin, iamin, kiln_float_complex,  Int,    suffix, Int)    \
  X(kiln_izamin, iamin, kiln_double_complex, Int,    suffix, Int)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): T, Result and Int are types. */
#define KILN_DECLARE_DOT(name, operation, T, suffix, Int)                                                    \
  kiln_status name##suffix(kiln_handle handle, Int n, const T* x, Int incx, const T* y, Int incy,            \
                           T* result);                                                                       \
  kiln_status name##_batched##suffix(kiln_handle handle, Int n, const T* const x[], Int incx,                \
                                     const T* const y[], Int incy, Int batch_count, T* results);             \
  kiln_status name##_strided_batched##suffix(kiln_handle handle, Int n, const T* x, Int incx,                \
                                             kiln_stride stridex, const T* y, Int incy, kiln_stride stridey, \
                                             Int batch_count, T* results);

#define KILN_DECLARE_MEASURE(name, operation, T, Result, suffix, Int)                         \
  kiln_status name##suffix(kiln_handle handle, Int n, const T* x, Int incx, Result* result);  \
  kiln_status name##_batched##suffix(kiln_handle handle, Int n, const T* const x[], Int incx, \
                                     Int batch_count, Result* results);                       \
  kiln_status name##_strided_batched##suffix(kiln_handle handle, Int n, const T* x, Int incx, \
                                             kiln_stride stridex, Int batch_count, Result* results);

/* kiln_dot_ex, kiln_dotc_ex and kiln_nrm2_ex take their types as arguments. Their other forms are named like
 * kiln_dot_batched_ex and kiln_dot_strided_batched_ex_64. */
#define KILN_DECLARE_DOT_EX(name, suffix, Int)                                                            \
  kiln_status name##suffix(kiln_handle handle, Int n, const void* x, kiln_datatype x_type, Int incx,      \
                           const void* y, kiln_datatype y_type, Int incy, void* result,                   \
                           kiln_datatype result_type, kiln_datatype execution_type);                      \
  kiln_status name##_batched##suffix(kiln_handle handle, Int n, const void* x, kiln_datatype x_type,      \
                                     Int incx, const void* y, kiln_datatype y_type, Int incy,             \
                                     Int batch_count, void* results, kiln_datatype result_type,           \
                                     kiln_datatype execution_type);                                       \
  kiln_status name##_strided_batched##suffix(                                                             \
      kiln_handle handle, Int n, const void* x, kiln_datatype x_type, Int incx, kiln_stride stridex,      \
      const void* y, kiln_datatype y_type, Int incy, kiln_stride stridey, Int batch_count, void* results, \
      kiln_datatype result_type, kiln_datatype execution_type);

#define KILN_DECLARE_NRM2_EX(suffix, Int)                                                                    \
  kiln_status kiln_nrm2##suffix(kiln_handle handle, Int n, const void* x, kiln_datatype x_type, Int incx,    \
                                void* result, kiln_datatype result_type, kiln_datatype execution_type);      \
  kiln_status kiln_nrm2_batched##suffix(kiln_handle handle, Int n, const void* x, kiln_datatype x_type,      \
                                        Int incx, Int batch_count, void* results, kiln_datatype result_type, \
                                        kiln_datatype execution_type);                                       \
  kiln_status kiln_nrm2_strided_batched##suffix(                                                             \
      kiln_handle handle, Int n, const void* x, kiln_datatype x_type, Int incx, kiln_stride stridex,         \
      Int batch_count, void* results, kiln_datatype result_type, kiln_datatype execution_type);
/* NOLINTEND(bugprone-macro-parentheses) */

KILN_DOTS(KILN_DECLARE_DOT, , kiln_int)
KILN_DOTS(KILN_DECLARE_DOT, _64, int64_t)
KILN_MEASURES(KILN_DECLARE_MEASURE, , kiln_int)
KILN_MEASURES(KILN_DECLARE_MEASURE, _64, int64_t)
KILN_DECLARE_DOT_EX(kiln_dot, _ex, kiln_int)
KILN_DECLARE_DOT_EX(kiln_dot, _ex_64, int64_t)
KILN_DECLARE_DOT_EX(kiln_dotc, _ex, kiln_int)
KILN_DECLARE_DOT_EX(kiln_dotc, _ex_64, int64_t)
KILN_DECLARE_NRM2_EX(_ex, kiln_int)
KILN_DECLARE_NRM2_EX(_ex_64, int64_t)

#undef KILN_DECLARE_DOT
#undef KILN_DECLARE_MEASURE
#undef KILN_DECLARE_DOT_EX
#undef KILN_DECLARE_NRM2_EX

#ifdef __cplusplus
}
#endif

#endif
