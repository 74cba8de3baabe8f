// The tuner includes this file too.
#pragma once

namespace kiln::probe_kernels {

struct ProbeArguments {
  /// Holds zeros. A probe writes to it only if it computes something else, which keeps its work alive.
  void* memory;
  /// 16-byte packs to read, or rounds of arithmetic.
  long long count;
};

constexpr int probe_threads = 256;
constexpr int arithmetic_chains = 8;

}  // namespace kiln::probe_kernels
