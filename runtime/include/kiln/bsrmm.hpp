#pragma once

#include <kiln/handle.hpp>
#include <kiln/views.hpp>

namespace kiln {

/// c = alpha * a * b + beta * c. For the 16-bit types, alpha, beta and the sums are float.
template <class T>
void bsrmm(const Handle& handle, Factor<T> alpha, const BsrView<T>& a, const DenseView<T>& b, Factor<T> beta,
           const WritableDenseView<T>& c) {
  untyped::bsrmm(handle.get(), {b.operation, alpha.untyped(), a.matrix, b.matrix, beta.untyped(), c.matrix});
}

}  // namespace kiln
