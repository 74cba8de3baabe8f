// Solves L * U * x = b in place. One 4 x 4 matrix, stored as four 2 x 2 blocks, holds both factors.
#include <iostream>
#include <kiln/kiln.hpp>

int main() try {
  const kiln::Handle handle;
  const kiln::Buffer<int> row_offsets(handle, {0, 2, 4});
  const kiln::Buffer<int> block_columns(handle, {0, 1, 0, 1});
  const kiln::Buffer<double> blocks(handle, {2, 1, 1, 4, 1, 0, 0, 1, 1, 0, 0, 1, 1, 1, 2, 2});
  kiln::Buffer<double> b(handle, {7, 19, 14, 34});

  const auto factors = kiln::bsr(2, 2, 4, 2, row_offsets.data(), block_columns.data(), blocks.data());
  const auto l = kiln::lower(factors, kiln_diag_type_unit);
  const auto u = kiln::upper(factors);
  const kiln::Analysis of_l(handle, l);
  const kiln::Analysis of_u(handle, u);

  const auto x = kiln::column_major(b.data(), 4, 1);
  kiln::bsrsm(handle, of_l, 1, l, x, x);
  kiln::bsrsm(handle, of_u, 1, u, x, x);
  if (of_u.zero_pivot(handle)) throw std::runtime_error("U is singular");

  for (const double value : b.download(handle)) std::cout << value << '\n';  // 1, 2, 3, 4
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
