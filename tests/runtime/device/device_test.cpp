// What every back end must do.
#include <dlfcn.h>

#include "runtime/device/backend.hpp"
#include "tests/runtime/device/planted_kernel.hpp"
#include "tests/support/small_sddmm.hpp"

namespace kiln::test {
namespace {

class Kernels : public EachWave {};
KILN_FOR_EACH_WAVE(Kernels);

TEST_P(Kernels, BarriersOrderSharedMemory) {
  EXPECT_EQ(run_kernel("int* s = dynamic_shared<int>(); s[t] = t; __syncthreads(); out[t] = s[127 - t];",
                       {{1}, {128}, 512}, 128),
            tabulate(128, [](int t) { return 127 - t; }));
  EXPECT_EQ(run_kernel("__shared__ int s[128]; s[t] = t; sync_wave(); out[t] = s[t ^ 1];", {{1}, {128}}, 128),
            tabulate(128, [](int t) { return t ^ 1; }));
}

TEST_P(Kernels, AWaveSumsItsOwnLanes) {
  const int wave = GetParam();
  EXPECT_EQ(run_kernel("out[t] = LaneGroup<wave_size>::sum(t);", {{1}, {128}}, 128),
            tabulate(128, [&](int t) { return t / wave * wave * wave + wave * (wave - 1) / 2; }));
}

TEST_P(Kernels, EachThreadOfAGridInThreeDimensionsRunsOnce) {
  const std::string body = R"(
    const int block = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    atomicAdd(out + block * 64 + (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + t, 1);)";
  EXPECT_EQ(run_kernel(body, {{2, 3, 2}, {8, 4, 2}}, 768), std::vector<int>(768, 1));
}

TEST_P(Kernels, BlocksThatTakeTicketsCanWaitForEachOther) {
  const std::string body = R"(
    const int ticket = atomicAdd(out, 1);
    while (load_acquire(out + 1) != ticket) {}
    out[2] = out[2] * 2 + ticket;
    store_release(out + 1, ticket + 1);)";
  EXPECT_THAT(run_kernel(body, {{5}, {1}}, 3), ElementsAre(5, 5, 26));
}

TEST(Device, TooLargeAnAllocationIsAMemoryError) {
  const Handle handle;
  EXPECT_THAT(error_of([&] { Buffer<char>(handle, std::size_t{1} << 50); }), HasSubstr("memory_error"));
  EXPECT_THAT(error_of([&] { Buffer<double>(handle, std::size_t{1} << 62); }), HasSubstr("memory_error"));
}

TEST(Buffer, AListOfOneValueIsNotASize) {
  const Handle handle;
  EXPECT_THAT(Buffer<int>(handle, {7}).download(handle), ElementsAre(7));
  EXPECT_THAT(Buffer<float>(handle, {0}).download(handle), ElementsAre(0));
  EXPECT_EQ(Buffer<int>(handle, 7).size(), 7U);
}

TEST(Device, AnOrdinalThatDoesNotExistIsAnError) {
  EXPECT_THAT(error_of([] { Handle(99); }), AllOf(HasSubstr("no_device"), HasSubstr("no device 99")));
}

TEST(Device, EachOneLoadsItsOwnCode) {
  for (const DeviceInfo& device : find_backend(Settings::from_environment()).devices) {
    const Handle handle(device.ordinal);
    const SmallSddmm small(handle);
    small.call();
    EXPECT_EQ(small.result(), SmallSddmm::products());
    EXPECT_EQ(executor(handle).device().info().ordinal, device.ordinal);
  }
}

TEST(Device, WithoutAGpuTheErrorNamesTheCauseAndTheWayOut) {
  const ScopedVariable any("KILN_BACKEND", nullptr);
  const std::string error = error_of([] { Handle(); });
  if (error == "no error") {
    EXPECT_FALSE(on_emulator());
  } else {
    EXPECT_THAT(error, AllOf(HasSubstr("no_device"), HasSubstr("cuda: "), HasSubstr("hip: "),
                             HasSubstr("KILN_BACKEND=emulator")));
  }
}

template <class... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  if (reinterpret_cast<int (*)(Arguments...)>(dlsym(dlopen("libcuda.so.1", RTLD_NOW), name))(arguments...) !=
      0)
    std::abort();
}

bool small_call_is_right() {
  const Handle handle;
  const SmallSddmm small(handle);
  small.call();
  return small.result() == SmallSddmm::products();
}

[[noreturn]] void call_around_context_changes() {
  bool right = small_call_is_right();
  void* context = nullptr;
  call_driver("cuDevicePrimaryCtxRetain", &context, 0);
  call_driver("cuCtxSetCurrent", context);
  call_driver("cuDevicePrimaryCtxReset_v2", 0);
  right = small_call_is_right() && right;
  call_driver("cuCtxCreate_v2", &context, 0U, 0);
  right = small_call_is_right() && right;
  void* still_current = nullptr;
  call_driver("cuCtxGetCurrent", &still_current);
  std::exit(right && still_current == context ? 0 : 1);
}

TEST(Device, CodeIsLoadedAgainAfterAResetAndInAnotherContext) {
  if (device_info().backend != "cuda") GTEST_SKIP() << "needs CUDA";
  EXPECT_EXIT(call_around_context_changes(), testing::ExitedWithCode(0), "");
}

}  // namespace
}  // namespace kiln::test
