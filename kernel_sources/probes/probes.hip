// Kernels that measure the machine: its launch cost, read rate and arithmetic rate.
#pragma once

#include "common/matrix_tile.hip"
#include "probes/arguments.hpp"

namespace kiln::probe_kernels {

struct Probe {
  using Arguments = ProbeArguments;
  static constexpr int threads = probe_threads;
};

struct Empty : Probe {
  static KILN_DEVICE void run(const Arguments& /*arguments*/) {}
};

struct Read : Probe {
  static KILN_DEVICE void run(const Arguments& arguments) {
    auto* packs = static_cast<Pack<int, 4>*>(arguments.memory);
    int seen = 0;
#pragma unroll 4
    for (i64 i = grid_thread(); i < arguments.count; i += grid_threads()) {
      const Pack<int, 4> pack = packs[i];
      seen |= pack.elements[0] | pack.elements[1] | pack.elements[2] | pack.elements[3];
    }
    if (seen != 0) packs->elements[0] = seen;
  }
};

template <class Real>
struct Arithmetic : Probe {
  static KILN_DEVICE void run(const Arguments& arguments) {
    auto* values = static_cast<Real*>(arguments.memory);
    const Real factor = values[arithmetic_chains];
    Real chains[arithmetic_chains];
#pragma unroll
    for (int i = 0; i < arithmetic_chains; ++i) chains[i] = values[i];
    const int rounds = static_cast<int>(arguments.count);
#pragma unroll 32
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
      for (Real& chain : chains) chain = multiply_add(chain, factor, chain);
    }
    Real sum = 0;
#pragma unroll
    for (const Real chain : chains) sum += chain;
    if (sum != 0) values[0] = sum;
  }
};

template <class T>
struct MatrixArithmetic : Probe {
  using Tile = MatrixTile<T>;

  static KILN_DEVICE void run(const Arguments& arguments) {
    T factors[2][Tile::depth];
#pragma unroll
    for (int i = 0; i < 2 * Tile::depth; ++i)
      factors[i % 2][i / 2] = static_cast<const T*>(arguments.memory)[i];
    typename Tile::Sum chains[arithmetic_chains][2][Tile::held]{};
    const int rounds = static_cast<int>(arguments.count);
#pragma unroll 4
    for (int round = 0; round < rounds; ++round) {
#pragma unroll
      for (auto& chain : chains) Tile::multiply_add(factors, factors[0], chain);
    }
#pragma unroll
    for (const auto& chain : chains)
      if (chain[0][0] != 0) *static_cast<typename Tile::Sum*>(arguments.memory) = chain[0][0];
  }
};

}  // namespace kiln::probe_kernels
