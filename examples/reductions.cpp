// Reduces one vector, and then each row of a 2 x 2 matrix.
#include <iostream>
#include <kiln/kiln.hpp>

int main() try {
  const kiln::Handle handle;
  const kiln::Buffer<float> values(handle, {3, -4, 12, 5});
  kiln::Buffer<int> places(handle, 2);
  std::vector<float> sums(2);

  const auto first_row = kiln::elements(values.data(), 2);
  const auto rows = kiln::strided_batch(first_row, 2, 2);
  const float length = kiln::nrm2(handle, first_row);
  kiln::iamax(handle, rows, kiln::to_device(places.data()));
  kiln::asum(handle, rows, kiln::to_host(sums.data()));

  std::cout << length << '\n';                                                 // 5
  for (const int place : places.download(handle)) std::cout << place << '\n';  // 2, 1
  for (const float sum : sums) std::cout << sum << '\n';                       // 7, 17
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
