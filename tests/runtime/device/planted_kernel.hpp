#pragma once

#include "runtime/engine/executor.hpp"
#include "tests/support/sandbox.hpp"

namespace kiln::test {

/// Runs a kernel with this body on `count` zeroed ints, and returns them. It can use `out`, and `t` for the
/// thread.
inline std::vector<int> run_kernel(const std::string& body, const LaunchShape& shape, std::size_t count) {
  const Handle handle;
  Buffer<int> out(handle, std::vector<int>(count));
  const std::string text = R"(#include "common/lanes.hip"
    using namespace kiln;
    extern "C" __global__ void planted(int* out) { const int t = threadIdx.x; )" +
                           body + "}";
  executor(handle).launch(executor(handle).load({with_embedded_headers("planted", text)})[0], shape,
                          out.data());
  return out.download(handle);
}

inline std::vector<int> tabulate(int count, const std::function<int(int)>& value_at) {
  std::vector<int> values;
  values.reserve(static_cast<std::size_t>(count));
  for (int i = 0; i < count; ++i) values.push_back(value_at(i));
  return values;
}

}  // namespace kiln::test
