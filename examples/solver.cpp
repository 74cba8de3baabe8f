// Solves A * x = b by conjugate gradients, preconditioned with symmetric Gauss-Seidel: M = L * D^-1 * U,
// where L and U are A's own triangles. A is a mesh of 12 x 12 cells with two unknowns each.
#include <iostream>
#include <kiln/kiln.hpp>
#include <numeric>

namespace {

constexpr int side = 12;
constexpr int cells = side * side;
constexpr int n = 2 * cells;
constexpr double diagonal = 5;

struct Mesh {
  std::vector<int> offsets{0};
  std::vector<int> columns;
  std::vector<double> blocks;

  Mesh() {
    for (int cell = 0; cell < cells; ++cell) {
      for (const int other : {cell - side, cell - 1, cell, cell + 1, cell + side}) {
        const bool is_in_line = other / side == cell / side || other % side == cell % side;
        if (other < 0 || other >= cells || !is_in_line) continue;
        columns.push_back(other);
        const double own = other == cell ? diagonal : -1;
        const double coupling = other == cell ? 0.5 : 0;
        blocks.insert(blocks.end(), {own, coupling, coupling, own});
      }
      offsets.push_back(static_cast<int>(columns.size()));
    }
  }
};

auto column(kiln::Buffer<double>& vector) { return kiln::column_major(vector.data(), n, 1); }
auto all(const kiln::Buffer<double>& vector) { return kiln::elements(vector.data(), n); }

}  // namespace

int main() try {
  const kiln::Handle handle;
  const Mesh mesh;
  const kiln::Buffer<int> offsets(handle, mesh.offsets);
  const kiln::Buffer<int> columns(handle, mesh.columns);
  const kiln::Buffer<double> blocks(handle, mesh.blocks);
  const auto a =
      kiln::bsr(cells, cells, mesh.offsets.back(), 2, offsets.data(), columns.data(), blocks.data());
  const kiln::Analysis of_l(handle, kiln::lower(a));
  const kiln::Analysis of_u(handle, kiln::upper(a));

  // A product with the identity gives y = alpha * x + beta * y.
  std::vector<int> counting(n + 1);
  std::ranges::iota(counting, 0);
  const kiln::Buffer<int> places(handle, counting);
  const kiln::Buffer<double> b(handle, std::vector<double>(n, 1));
  const auto identity = kiln::bsr(n, n, n, 1, places.data(), places.data(), b.data());

  kiln::Buffer<double> x(handle, std::vector<double>(n, 0));
  kiln::Buffer<double> residual(handle, b.download(handle));
  kiln::Buffer<double> direction(handle, n);
  kiln::Buffer<double> work(handle, n);
  const double goal = 1e-10 * kiln::nrm2(handle, all(b));
  double previous = 0;
  int iterations = 0;
  for (; kiln::nrm2(handle, all(residual)) > goal && iterations < 100; ++iterations) {
    kiln::bsrsm(handle, of_l, 1, kiln::lower(a), column(residual), column(work));
    kiln::bsrsm(handle, of_u, diagonal, kiln::upper(a), column(work), column(work));
    const double product = kiln::dot(handle, all(residual), all(work));
    kiln::bsrmm(handle, 1, identity, column(work), iterations == 0 ? 0 : product / previous,
                column(direction));
    kiln::bsrmm(handle, 1, a, column(direction), 0, column(work));
    const double step = product / kiln::dot(handle, all(direction), all(work));
    kiln::bsrmm(handle, step, identity, column(direction), 1, column(x));
    kiln::bsrmm(handle, -step, identity, column(work), 1, column(residual));
    previous = product;
  }

  work.upload(handle, b.download(handle));
  kiln::bsrmm(handle, -1, a, column(x), 1, column(work));
  const double error = kiln::nrm2(handle, all(work));
  if (!(error <= 2 * goal)) throw std::runtime_error("no convergence");
  std::cout << "converged in " << iterations << " iterations, to a residual of " << error << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
