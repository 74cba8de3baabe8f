// Faults that a GPU may forgive, and the emulator must not. device_test.cpp runs their mended twins.
#include "tests/runtime/device/planted_kernel.hpp"

namespace kiln::test {
namespace {

class Emulator : public EachWave {
  ScopedVariable backend_{"KILN_BACKEND", "emulator"};
};
KILN_FOR_EACH_WAVE(Emulator);

TEST_P(Emulator, ExposesAMissingBarrier) {
  EXPECT_NE(
      run_kernel("int* s = dynamic_shared<int>(); s[t] = t; out[t] = s[127 - t];", {{1}, {128}, 512}, 128),
      tabulate(128, [](int t) { return 127 - t; }));
}

TEST_P(Emulator, ExposesAWaveBarrierInPlaceOfABlockBarrier) {
  EXPECT_NE(run_kernel("int* s = dynamic_shared<int>(); s[t] = t; sync_wave(); out[t] = s[127 - t];",
                       {{1}, {128}, 512}, 128),
            tabulate(128, [](int t) { return 127 - t; }));
}

TEST_P(Emulator, ExposesALockstepAssumption) {
  EXPECT_NE(run_kernel("__shared__ volatile int s[128]; s[t] = t; out[t] = s[t ^ 1];", {{1}, {128}}, 128),
            tabulate(128, [](int t) { return t ^ 1; }));
}

TEST_P(Emulator, ReportsWaitingOnLaunchOrder) {
  const std::string body =
      "while (load_acquire(out) != int(blockIdx.x)) {} store_release(out, blockIdx.x + 1);";
  EXPECT_THAT(error_of([&] { run_kernel(body, {{16}, {1}}, 1); }),
              AllOf(HasSubstr("deadlock"), HasSubstr("1 for a flag")));
}

TEST_P(Emulator, ReportsThreadsThatLeaveBeforeABarrierAndGoesOn) {
  EXPECT_THAT(error_of([] { run_kernel("if (t >= 100) return; __syncthreads();", {{1}, {128}}, 1); }),
              AllOf(HasSubstr("100 threads wait at a barrier"), HasSubstr("28 have returned")));
  EXPECT_THAT(error_of([] { run_kernel("if (t > 0) out[0] = shuffle_xor(t, 1);", {{1}, {32}}, 1); }),
              HasSubstr("31 for their wave"));
  EXPECT_THAT(run_kernel("__syncthreads(); out[0] = 7;", {{1}, {128}}, 1), ElementsAre(7));
}

TEST_P(Emulator, CatchesOverruns) {
  EXPECT_DEATH(run_kernel("out[t + 1] = t;", {{1}, {64}}, 64), "");
  EXPECT_DEATH(run_kernel("out[t] = out[t + 1];", {{1}, {64}}, 64), "");
  EXPECT_DEATH(run_kernel("__shared__ int s[63]; s[t] = t; out[t] = s[t / 2];", {{1}, {64}}, 64), "");
  EXPECT_DEATH(run_kernel("dynamic_shared<int>()[t] = t;", {{1}, {64}, 128}, 1), "");
  EXPECT_THAT(error_of([] { run_kernel("out[t] = t;", {{1}, {64}}, 63); }), HasSubstr("wrote outside"));
  EXPECT_THAT(error_of([] { run_kernel("out[t - 1] = t;", {{1}, {64}}, 64); }), HasSubstr("wrote outside"));
}

TEST_P(Emulator, CatchesAMisalignedVector) {
  EXPECT_DEATH(run_kernel("*reinterpret_cast<Pack<int, 4>*>(out + 1) = {};", {{1}, {1}}, 8), "");
}

TEST_P(Emulator, RefusesWhatAGpuWould) {
  EXPECT_THAT(error_of([] { run_kernel("", {{1, 65536}, {1}}, 1); }), HasSubstr("cannot launch"));
  EXPECT_THAT(error_of([] { run_kernel("", {{1}, {1025}}, 1); }), HasSubstr("cannot launch"));
}

TEST_P(Emulator, TheSeedDecidesTheOrder) {
  const auto order_with = [](const char* seed) {
    const ScopedVariable variable("KILN_EMULATOR_SEED", seed);
    return run_kernel("out[1 + out[0]++] = grid_thread();", {{4}, {8}}, 33);
  };
  EXPECT_EQ(order_with("1"), order_with("1"));
  EXPECT_NE(order_with("1"), order_with("2"));
}

}  // namespace
}  // namespace kiln::test
