#pragma once

#include <kiln/kiln.hpp>

namespace kiln::test {

/// The products of the rows of [[1, 2], [3, 4], [5, 6]], at (0, 1), (0, 2) and (1, 2).
struct SmallSddmm {
  explicit SmallSddmm(const Handle& owner) : handle(owner) {}

  static std::vector<float> products() { return {11, 17, 39}; }

  const Handle& handle;
  Buffer<float> features{handle, {1, 2, 3, 4, 5, 6}};
  Buffer<int> rows{handle, {0, 0, 1}};
  Buffer<int> columns{handle, {1, 2, 2}};
  Buffer<float> values{handle, {100, 200, 300}};
  DenseView<float> a = row_major(features.data(), 3, 2);
  SparseView<float> c = coo(3, 3, 3, rows.data(), columns.data(), values.data());

  void call(Scalar<float> alpha = 1, Scalar<float> beta = 0) const {
    sddmm(handle, alpha, a, transposed(a), beta, c);
  }
  std::vector<float> result() const { return values.download(handle); }
};

}  // namespace kiln::test
