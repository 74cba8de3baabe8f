#pragma once

#include <kiln/handle.hpp>
#include <kiln/views.hpp>

namespace kiln {

/// One triangle of a block matrix, by element. The other side is ignored, whatever it holds.
template <class T>
struct TriangleView {
  untyped::Triangle triangle;
};

template <class T>
TriangleView<T> lower(const BsrView<T>& a, kiln_diag_type diagonal = kiln_diag_type_non_unit) {
  return {{a.matrix, kiln_fill_mode_lower, diagonal, kiln_operation_none}};
}

template <class T>
TriangleView<T> upper(const BsrView<T>& a, kiln_diag_type diagonal = kiln_diag_type_non_unit) {
  return {{a.matrix, kiln_fill_mode_upper, diagonal, kiln_operation_none}};
}

template <class T>
struct TransposedTriangleView : TriangleView<T> {};

template <class T>
TransposedTriangleView<T> transposed(TriangleView<T> view) {
  view.triangle.operation = kiln_operation_transpose;
  return {view};
}

template <class T>
TransposedTriangleView<T> conjugate_transposed(TriangleView<T> view) {
  view.triangle.operation = kiln_operation_conjugate_transpose;
  return {view};
}

/// A triangle is transposed at most once.
template <class T>
void transposed(TransposedTriangleView<T>) = delete;
template <class T>
void conjugate_transposed(TransposedTriangleView<T>) = delete;

/// The order in which a triangle's rows can be solved. It holds for any values in the same pattern.
class Analysis {
 public:
  /// Checks the pattern, and waits for the stream.
  template <class T>
  Analysis(const Handle& handle, const TriangleView<T>& a) {
    kiln_mat_info info = nullptr;
    check(kiln_create_mat_info(&info));
    info_.reset(info);
    untyped::bsrsm_analysis(handle.get(), info, a.triangle);
  }

  /// For calls to the C interface.
  kiln_mat_info get() const noexcept { return info_.get(); }

  /// The lowest block row, plus the base, whose pivot is missing or was zero in the last solve. Waits for the
  /// stream.
  std::optional<std::int64_t> zero_pivot(const Handle& handle) const {
    return untyped::bsrsm_zero_pivot(handle.get(), get());
  }

 private:
  struct Destroy {
    void operator()(kiln_mat_info info) const noexcept { kiln_destroy_mat_info(info); }
  };

  std::unique_ptr<kiln_mat_info_data, Destroy> info_;
};

/// Solves a * x = alpha * b. x may be b.
template <class T>
void bsrsm(const Handle& handle, const Analysis& analysis, Factor<T> alpha, const TriangleView<T>& a,
           const DenseView<T>& b, const WritableDenseView<T>& x) {
  untyped::bsrsm(handle.get(), analysis.get(),
                 {a.triangle, alpha.untyped(), b.operation, b.matrix, x.operation, x.matrix});
}

}  // namespace kiln
