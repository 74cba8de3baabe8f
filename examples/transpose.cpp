// Launches a kernel of your own. Usage: transpose PATH/transpose.json
#include <iostream>
#include <kiln/kiln.hpp>

int main(int argc, char** argv) try {
  const kiln::Handle handle;
  const kiln::Kernel transpose(argc > 1 ? argv[1] : "transpose.json");
  const kiln::Buffer<float> in(handle, {1, 2, 3, 4, 5, 6});
  kiln::Buffer<float> out(handle, 6);
  transpose.launch(handle, out, in, 2, 3);

  for (const float value : out.download(handle)) std::cout << value << '\n';  // 1, 4, 2, 5, 3, 6
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
