// Scores the edges of a small graph: each edge (i, j) gets the dot product of two nodes' features.
#include <iostream>
#include <kiln/kiln.hpp>

int main() try {
  const kiln::Handle handle;
  const kiln::Buffer<float> features(handle, {1, 2, 3, 4, 5, 6});  // 3 nodes, 2 features each
  const kiln::Buffer<int> from(handle, {0, 0, 1});
  const kiln::Buffer<int> to(handle, {1, 2, 2});
  kiln::Buffer<float> scores(handle, 3);

  const auto nodes = kiln::row_major(features.data(), 3, 2);
  auto edges = kiln::coo(3, 3, 3, from.data(), to.data(), scores.data());
  kiln::sddmm_preprocess(handle, edges);                             // optional
  kiln::sddmm(handle, 1, nodes, kiln::transposed(nodes), 0, edges);  // 11, 17, 39

  for (const float score : scores.download(handle)) std::cout << score << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
