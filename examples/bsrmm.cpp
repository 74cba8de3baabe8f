// Multiplies a 4 x 4 matrix, stored as three 2 x 2 blocks, by two columns.
#include <iostream>
#include <kiln/kiln.hpp>

int main() try {
  const kiln::Handle handle;
  const kiln::Buffer<int> row_offsets(handle, {0, 2, 3});
  const kiln::Buffer<int> block_columns(handle, {0, 1, 1});
  const kiln::Buffer<double> blocks(handle, {1, 2, 3, 4, 1, 0, 0, 1, 2, 0, 0, 2});
  const kiln::Buffer<double> x(handle, {1, 1, 1, 1, 1, 2, 3, 4});
  kiln::Buffer<double> y(handle, 8);

  const auto a = kiln::bsr(2, 2, 3, 2, row_offsets.data(), block_columns.data(), blocks.data());
  kiln::bsrmm(handle, 1, a, kiln::column_major(x.data(), 4, 2), 0, kiln::column_major(y.data(), 4, 2));

  for (const double value : y.download(handle)) std::cout << value << '\n';  // 4, 8, 2, 2, then 8, 15, 6, 8
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
