#pragma once

#include <kiln/handle.hpp>
#include <kiln/views.hpp>

namespace kiln {

/// Each entry (i, j) of `c` becomes alpha * (row i of a . column j of b) + beta * its old value.
template <class T>
void sddmm(const Handle& handle, typename SparseView<T>::Factor alpha, const DenseView<T>& a,
           const DenseView<T>& b, typename SparseView<T>::Factor beta, const SparseView<T>& c) {
  untyped::sddmm(handle.get(), {a.operation, b.operation, alpha.untyped(), a.matrix, b.matrix, beta.untyped(),
                                c.matrix, datatype_of<T>()});
}

/// Optional. Reports an index out of range, and notes in `c` what helps to choose a kernel. Waits for the
/// stream.
template <class T>
void sddmm_preprocess(const Handle& handle, SparseView<T>& c) {
  untyped::sddmm_preprocess(handle.get(), c.matrix);
}

}  // namespace kiln
