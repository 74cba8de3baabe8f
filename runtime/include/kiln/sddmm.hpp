#pragma once

#include <kiln/handle.hpp>
#include <kiln/views.hpp>

namespace kiln {

/// Each entry (i, j) of `c` becomes alpha * (row i of a . column j of b) + beta * its old value. For
/// the 16-bit types, alpha, beta and the sums are float, and `c` may be.
template <class T, class Value>
void sddmm(const Handle& handle, Factor<T> alpha, const DenseView<T>& a, const DenseView<T>& b,
           Factor<T> beta, const SparseView<Value>& c) {
  static_assert(std::is_same_v<Value, T> || std::is_same_v<Value, ComputeType<T>>,
                "c has the type of a and b, or float if theirs has 16 bits");
  untyped::sddmm(handle.get(), {a.operation, b.operation, alpha.untyped(), a.matrix, b.matrix, beta.untyped(),
                                c.matrix, datatype_of<ComputeType<T>>()});
}

/// Optional. Reports an index out of range, and notes in `c` what helps to choose a kernel. Waits for the
/// stream.
template <class T>
void sddmm_preprocess(const Handle& handle, SparseView<T>& c) {
  untyped::sddmm_preprocess(handle.get(), c.matrix);
}

}  // namespace kiln
