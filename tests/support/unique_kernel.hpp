#pragma once

#include "tests/support/sandbox.hpp"

namespace kiln::test {

/// It stores 42. Code stays loaded for the whole process, so a test of a cold call needs a kernel that no
/// other has used.
inline std::vector<KernelSource> unique_kernel() {
  static int count = 0;
  return {with_embedded_headers(
      "unique", fmt::format("#include \"common/platform.hip\"\n"
                            "extern \"C\" __global__ void unique(int* p) {{ *p = 42; }} // {}",
                            ++count))};
}

/// Returns whether it had to be compiled.
inline bool run_unique_kernel(const std::vector<KernelSource>& source) {
  const Handle handle;
  Buffer<int> answer(handle, std::vector{0});
  executor(handle).launch(executor(handle).load(source)[0], {}, answer.data());
  EXPECT_THAT(answer.download(handle), ElementsAre(42));
  return handle.compile_count() > 0;
}

/// Until the end of the scope, handles get an emulated device that has no code loaded, as in a new process.
class FreshDevice {
  static inline int count = 1000;
  ScopedVariable backend_{"KILN_BACKEND", "emulator"};
  ScopedVariable seed_{"KILN_EMULATOR_SEED", std::to_string(++count)};
};

}  // namespace kiln::test
