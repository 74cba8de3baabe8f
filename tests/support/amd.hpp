// What the tests of AMD's targets share.
#pragma once

#include "tests/support/sandbox.hpp"
#include "tuner/workers/compile_pool.hpp"

namespace kiln::test {

/// One that KILN_HIPRTC names has to know every target.
inline bool has_hiprtc_for(const Architecture& target) {
  if (!Settings::from_environment().worker_hiprtc.empty()) return true;
  const std::optional<Compiler> compiler = Compiler::find(target);
  return compiler && !error_of([&] {
                        compiler->compile({"empty", "extern \"C\" __global__ void empty() {}", {}});
                      }).contains("does not know");
}

}  // namespace kiln::test

#define KILN_SKIP_WITHOUT_HIPRTC_FOR(target) \
  if (!kiln::test::has_hiprtc_for(target))   \
  GTEST_SKIP() << "no hipRTC here knows " << (target).name << "; scripts/test-amd gets one"
