#pragma once

#include "tests/support/command.hpp"

namespace kiln::test {

inline std::string example(const std::string& name) { return KILN_TESTS_DIR "/../examples/" + name; }

/// y = factor * x, in files beside the cache. `changes` is a merge patch for the declaration.
inline std::string write_scale(const char* changes = "{}",
                               const std::string& body = "y[i] = factor * x[i];") {
  auto declaration = nlohmann::ordered_json::parse(R"json({
    "source": "scale.hip", "entry": "scale", "types": {"T": ["f32", "f64"]}, "sizes": {"n": {"typical": 300}},
    "tunables": {"THREADS": [64, 128], "STYLE": [0, 1, 2, 3]}, "block": "THREADS", "grid": "ceil_div(n, THREADS)",
    "arguments": [{"name": "y", "type": "T", "length": "n", "direction": "out"},
                  {"name": "x", "type": "T", "length": "n", "direction": "in"},
                  {"name": "factor", "type": "T"}, {"name": "n", "type": "i32"}]})json");
  declaration.merge_patch(nlohmann::ordered_json::parse(changes));
  write_file(beside_cache("scale.json"), declaration.dump(2));
  write_file(beside_cache("scale.hip"), R"(#include <hip/hip_runtime.h>
__global__ void scale(T* y, const T* x, T factor, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  )" + body + R"(
}
__global__ void plainly(T* y, const T* x, T factor, int n) {
  for (int i = 0; i < n; ++i) y[i] = factor * x[i];
}
)");
  return beside_cache("scale.json");
}

}  // namespace kiln::test
