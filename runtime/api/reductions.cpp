#include "runtime/api/boundary.hpp"
#include "runtime/ops/reduce.hpp"

using namespace kiln;
using untyped::Reduction;
using untyped::Vectors;

void untyped::reduce(kiln_handle handle, Reduction reduction, const Vectors& x, const Vectors& y,
                     const Results& results) {
  ops::reduce::run(executor_of(handle), {reduction, x, y, results});
}

namespace {

constexpr kiln_datatype type_of(const float* /*values*/) { return kiln_datatype_f32_r; }
constexpr kiln_datatype type_of(const double* /*values*/) { return kiln_datatype_f64_r; }
constexpr kiln_datatype type_of(const kiln_half* /*values*/) { return kiln_datatype_f16_r; }
constexpr kiln_datatype type_of(const kiln_bfloat16* /*values*/) { return kiln_datatype_bf16_r; }
constexpr kiln_datatype type_of(const kiln_float_complex* /*values*/) { return kiln_datatype_f32_c; }
constexpr kiln_datatype type_of(const kiln_double_complex* /*values*/) { return kiln_datatype_f64_c; }

template <class T>
Vectors strided(const T* values, std::int64_t n, std::int64_t increment, std::int64_t count = 1,
                std::int64_t stride = 0) {
  return {values, type_of(values), n, increment, count, stride};
}

template <class T>
Vectors pointed(const T* const* pointers, std::int64_t n, std::int64_t increment, std::int64_t count) {
  return {static_cast<const void*>(pointers),
          type_of(static_cast<const T*>(nullptr)),
          n,
          increment,
          count,
          0,
          true};
}

void reduce(kiln_handle handle, Reduction reduction, const Vectors& x, const Vectors& y, void* results,
            int bytes) {
  untyped::reduce(handle, reduction, x, y,
                  {results, bytes, data_of(handle).pointer_mode == kiln_pointer_mode_device});
}

kiln_status typed(kiln_handle handle, Reduction reduction, const Vectors& x, const Vectors& y, void* results,
                  int bytes) {
  return as_status([&] { reduce(handle, reduction, x, y, results, bytes); });
}

kiln_status typed(kiln_handle handle, Reduction reduction, const Vectors& x, void* results, int bytes) {
  return typed(handle, reduction, x, x, results, bytes);
}

bool is_supported(Reduction reduction, const ElementType& x, const ElementType& result,
                  const ElementType& execution) {
  if (reduction == Reduction::nrm2) return &result == &x.real() && &execution == &result.compute();
  // Sums of f16 are in f32 even where f16 is asked for.
  if (&result == &x)
    return &execution == &x.compute() || (&execution == &x && x.datatype == kiln_datatype_f16_r);
  return x.datatype == kiln_datatype_f32_r && result.datatype == kiln_datatype_f64_r && &execution == &result;
}

kiln_status extended(kiln_handle handle, Reduction reduction, const Vectors& x, const Vectors& y,
                     void* results, kiln_datatype result_type, kiln_datatype execution_type) {
  return as_status([&] {
    data_of(handle);
    const ElementType& result = element_type(result_type);
    const ElementType& execution = element_type(execution_type);
    if (!is_supported(reduction, element_type(x.type), result, execution))
      fail(kiln_status_not_implemented, "{} of {} cannot give {} by sums in {}",
           ops::reduce::operation(reduction).name(), element_type(x.type).name, result.name, execution.name);
    reduce(handle, reduction, x, y, results, result.bytes);
  });
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses): T, Result and Int are types.
#define KILN_DEFINE_DOT(name, operation, T, suffix, Int)                                                     \
  kiln_status name##suffix(kiln_handle handle, Int n, const T* x, Int incx, const T* y, Int incy,            \
                           T* result) {                                                                      \
    return typed(handle, Reduction::operation, strided(x, n, incx), strided(y, n, incy), result, sizeof(T)); \
  }                                                                                                          \
  kiln_status name##_batched##suffix(kiln_handle handle, Int n, const T* const x[], Int incx,                \
                                     const T* const y[], Int incy, Int batch_count, T* results) {            \
    return typed(handle, Reduction::operation, pointed(x, n, incx, batch_count),                             \
                 pointed(y, n, incy, batch_count), results, sizeof(T));                                      \
  }                                                                                                          \
  kiln_status name##_strided_batched##suffix(kiln_handle handle, Int n, const T* x, Int incx,                \
                                             kiln_stride stridex, const T* y, Int incy, kiln_stride stridey, \
                                             Int batch_count, T* results) {                                  \
    return typed(handle, Reduction::operation, strided(x, n, incx, batch_count, stridex),                    \
                 strided(y, n, incy, batch_count, stridey), results, sizeof(T));                             \
  }

#define KILN_DEFINE_MEASURE(name, operation, T, Result, suffix, Int)                                       \
  kiln_status name##suffix(kiln_handle handle, Int n, const T* x, Int incx, Result* result) {              \
    return typed(handle, Reduction::operation, strided(x, n, incx), result, sizeof(Result));               \
  }                                                                                                        \
  kiln_status name##_batched##suffix(kiln_handle handle, Int n, const T* const x[], Int incx,              \
                                     Int batch_count, Result* results) {                                   \
    return typed(handle, Reduction::operation, pointed(x, n, incx, batch_count), results, sizeof(Result)); \
  }                                                                                                        \
  kiln_status name##_strided_batched##suffix(kiln_handle handle, Int n, const T* x, Int incx,              \
                                             kiln_stride stridex, Int batch_count, Result* results) {      \
    return typed(handle, Reduction::operation, strided(x, n, incx, batch_count, stridex), results,         \
                 sizeof(Result));                                                                          \
  }

#define KILN_DEFINE_DOT_EX(operation, suffix, Int)                                                        \
  kiln_status kiln_##operation##suffix(kiln_handle handle, Int n, const void* x, kiln_datatype x_type,    \
                                       Int incx, const void* y, kiln_datatype y_type, Int incy,           \
                                       void* result, kiln_datatype result_type,                           \
                                       kiln_datatype execution_type) {                                    \
    return extended(handle, Reduction::operation, {x, x_type, n, incx}, {y, y_type, n, incy}, result,     \
                    result_type, execution_type);                                                         \
  }                                                                                                       \
  kiln_status kiln_##operation##_batched##suffix(                                                         \
      kiln_handle handle, Int n, const void* x, kiln_datatype x_type, Int incx, const void* y,            \
      kiln_datatype y_type, Int incy, Int batch_count, void* results, kiln_datatype result_type,          \
      kiln_datatype execution_type) {                                                                     \
    return extended(handle, Reduction::operation, {x, x_type, n, incx, batch_count, 0, true},             \
                    {y, y_type, n, incy, batch_count, 0, true}, results, result_type, execution_type);    \
  }                                                                                                       \
  kiln_status kiln_##operation##_strided_batched##suffix(                                                 \
      kiln_handle handle, Int n, const void* x, kiln_datatype x_type, Int incx, kiln_stride stridex,      \
      const void* y, kiln_datatype y_type, Int incy, kiln_stride stridey, Int batch_count, void* results, \
      kiln_datatype result_type, kiln_datatype execution_type) {                                          \
    return extended(handle, Reduction::operation, {x, x_type, n, incx, batch_count, stridex},             \
                    {y, y_type, n, incy, batch_count, stridey}, results, result_type, execution_type);    \
  }

#define KILN_DEFINE_NRM2_EX(suffix, Int)                                                                     \
  kiln_status kiln_nrm2##suffix(kiln_handle handle, Int n, const void* x, kiln_datatype x_type, Int incx,    \
                                void* result, kiln_datatype result_type, kiln_datatype execution_type) {     \
    return kiln_nrm2_strided_batched##suffix(handle, n, x, x_type, incx, 0, 1, result, result_type,          \
                                             execution_type);                                                \
  }                                                                                                          \
  kiln_status kiln_nrm2_batched##suffix(kiln_handle handle, Int n, const void* x, kiln_datatype x_type,      \
                                        Int incx, Int batch_count, void* results, kiln_datatype result_type, \
                                        kiln_datatype execution_type) {                                      \
    const Vectors all{x, x_type, n, incx, batch_count, 0, true};                                             \
    return extended(handle, Reduction::nrm2, all, all, results, result_type, execution_type);                \
  }                                                                                                          \
  kiln_status kiln_nrm2_strided_batched##suffix(                                                             \
      kiln_handle handle, Int n, const void* x, kiln_datatype x_type, Int incx, kiln_stride stridex,         \
      Int batch_count, void* results, kiln_datatype result_type, kiln_datatype execution_type) {             \
    const Vectors all{x, x_type, n, incx, batch_count, stridex};                                             \
    return extended(handle, Reduction::nrm2, all, all, results, result_type, execution_type);                \
  }
// NOLINTEND(bugprone-macro-parentheses)

KILN_DOTS(KILN_DEFINE_DOT, , kiln_int)
KILN_DOTS(KILN_DEFINE_DOT, _64, int64_t)
KILN_MEASURES(KILN_DEFINE_MEASURE, , kiln_int)
KILN_MEASURES(KILN_DEFINE_MEASURE, _64, int64_t)
KILN_DEFINE_DOT_EX(dot, _ex, kiln_int)
KILN_DEFINE_DOT_EX(dot, _ex_64, int64_t)
KILN_DEFINE_DOT_EX(dotc, _ex, kiln_int)
KILN_DEFINE_DOT_EX(dotc, _ex_64, int64_t)
KILN_DEFINE_NRM2_EX(_ex, kiln_int)
KILN_DEFINE_NRM2_EX(_ex_64, int64_t)
