// Lets a hot spot spread for two steps. Usage: stencil PATH/stencil.json
#include <iostream>
#include <kiln/kiln.hpp>

int main(int argc, char** argv) try {
  const kiln::Handle handle;
  const kiln::Kernel diffuse(argc > 1 ? argv[1] : "stencil.json");
  kiln::Buffer<double> heat(handle, {0, 0, 0, 0, 64, 0});
  kiln::Buffer<double> next(handle, 6);
  for (int step = 0; step < 2; ++step) {
    diffuse.launch(handle, next, heat, 0.125, 2, 3);
    std::swap(heat, next);
  }

  for (const double value : heat.download(handle)) std::cout << value << '\n';  // 2, 10, 2, 11, 28, 11
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
