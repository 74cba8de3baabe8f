// The built HIP module and the real hipRTC, on the stand-in runtime.
#include <dlfcn.h>

#include "runtime/device/gpu/hip_api.hpp"
#include "tests/runtime/device/hip/stand_in.hpp"
#include "tests/support/amd.hpp"
#include "tests/support/small_sddmm.hpp"
#include "tests/support/spaces.hpp"
#include "tests/support/unique_kernel.hpp"
#include "tests/support/user_kernel.hpp"
#include "tuner/given_variant.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::test {
namespace {

using testing::Contains;
using testing::FieldsAre;

enum Ordinal { mi210, radeon, mi300, unknown_gpu };

int current_device() {
  int device = -1;
  EXPECT_EQ(hipGetDevice(&device), hipSuccess);
  return device;
}

class HipModule : public testing::Test {
 protected:
  HipModule() {
    stand_in().on_launch = [this](const CodeObject& code, const LaunchShape& /*shape*/,
                                  StandIn::Arguments /*arguments*/) {
      launched_.push_back(code.kernel().at(".name"));
    };
  }

  void TearDown() override {
    EXPECT_THAT(std::exchange(stand_in().complaints, {}), IsEmpty());
    EXPECT_EQ(hipGetLastError(), hipSuccess);
    stand_in().on_launch = nullptr;
  }

  std::vector<std::string> launched_;

 private:
  ScopedVariable backend_{"KILN_BACKEND", "hip"};
};

TEST_F(HipModule, DescribesItsDevices) {
  const auto described = [](int ordinal) {
    const DeviceInfo device = executor(Handle(ordinal)).device().info();
    return std::tuple(device.name, device.architecture.name, device.architecture.wave_size,
                      device.compute_units, device.cache_bytes >> 20, device.pci_address);
  };
  EXPECT_THAT(described(mi210), FieldsAre("AMD Instinct MI210", "gfx90a", 64, 104, 8, "0000:c1:00.0"));
  EXPECT_THAT(described(radeon), FieldsAre("gfx1030", "gfx1030", 32, 40, 128, "0000:c2:00.0"));
  EXPECT_THAT(described(mi300), FieldsAre("AMD Instinct MI300X", "gfx942", 64, 304, 256, "0000:c3:00.0"));
}

TEST_F(HipModule, TheStandInObjectsToWhatTheMetadataForbids) {
  const Handle handle(mi210);
  Device& device = executor(handle).device();
  const cache::Code code =
      Compiler::require(device.info().architecture).compile(with_embedded_headers("planted", R"(
    extern "C" __global__ void __launch_bounds__(128) planted(int* p) {
      __shared__ int s[256];
      s[p[0]] = 1;
      __syncthreads();
      p[1] = s[p[2]];
    })"));
  const auto complaint = [](const std::function<void()>& action) {
    EXPECT_THAT(error_of(action), HasSubstr("the stand-in refuses"));
    return std::exchange(stand_in().complaints, {});
  };
  EXPECT_THAT(complaint([&] { executor(Handle(radeon)).device().load(code.bytes, "planted"); }),
              ElementsAre("code for gfx90a on a gfx1030"));
  EXPECT_THAT(complaint([&] { device.load(code.bytes, "other"); }), ElementsAre("no kernel is named other"));
  const Resource kernel = device.load(code.bytes, "planted");
  const auto launching = [&](const LaunchShape& shape, auto argument) {
    return complaint([&] { executor(handle).launch(kernel, shape, argument); });
  };
  EXPECT_THAT(launching({}, 1), ElementsAre("4 bytes of arguments for 8"));
  EXPECT_THAT(launching({{1}, {16, 16}}, nullptr), ElementsAre("256 threads for at most 128"));
  EXPECT_THAT(launching({{1}, {1}, 64'513}, nullptr), ElementsAre("65537 bytes of LDS"));
  EXPECT_THAT(launching({{0}, {1}}, nullptr), ElementsAre("0 threads in a dimension"));
  EXPECT_THAT(launched_, IsEmpty());
}

// NOLINTNEXTLINE(misc-multiple-inheritance): this is how GoogleTest gives a fixture a parameter.
class HipLaunches : public HipModule, public testing::WithParamInterface<Ordinal> {};
INSTANTIATE_TEST_SUITE_P(Each, HipLaunches, testing::Values(mi210, radeon, mi300), [](const auto& device) {
  return std::string(without_features(stand_in().models[device.param].target));
});

TEST_P(HipLaunches, OfEveryOperationAndAlgorithmAgreeWithTheMetadata) {
  const Architecture target = architecture_named(stand_in().models[GetParam()].target);
  KILN_SKIP_WITHOUT_HIPRTC_FOR(target);
  // Through the workers, so that the compiler may be another than this process's.
  tuner::CompilePool pool(target, Settings::from_environment(), 1);
  const ScopedVariable stored_code_only("KILN_JIT", "off");
  const Handle handle(GetParam());
  const auto store = [&](const std::vector<KernelSource>& sources) {
    for (const cache::Code& code : pool.submit(sources).get()) open_cache().put(code);
  };
  const std::pair<std::string, const char*> calls[] = {
      {"sddmm", "matrix=uniform:300:20 format=csr k=40 a-order=column"},
      {"bsrmm", "matrix=uniform:300:20 block=8 n=40 type=f64"},
      {"bsrsm", "matrix=stencil7:5 block=3 n=2 type=c32"},
      {"dot", "n=1000000"},
      {"iamax", "n=100 batch=50 vectors=pointers type=f16"}};
  tuner::Random random(1);
  for (const auto& [name, flags] : calls) {
    const tuner::WorkloadFamily& family = tuner::family_named(tuner::built_in_catalog(), name);
    const tuner::Request request = family.completed(parse_fields(flags).value());
    store(family.operation().analysis_kernels(family.problems_of(request).front()));
    const auto workload = family.create(handle, request);
    const Space space(workload->problem(), target);
    for (const Config& config : one_of_each_algorithm(space, random)) {
      store(space.kernels(config));
      const Variant variant =
          tuner::load_given_variant(executor(handle), space.problem(), space.operation().to_text(config));
      executor(handle).force(&variant);
      launched_.clear();
      workload->call();
      executor(handle).force(nullptr);
      for (const KernelSource& kernel : space.kernels(config)) EXPECT_THAT(launched_, Contains(kernel.entry));
    }
  }
}

TEST_F(HipModule, AUsersArgumentsArePackedAsTheKernelTakesThem) {
  const Handle handle;
  const Kernel scale(write_scale(R"({"types": {"T": ["f32", "c64"]}})"));
  Buffer<float> reals(handle, 8);
  Buffer<std::complex<double>> complexes(handle, 8);
  scale.launch(handle, reals, reals, 2, 8);
  scale.launch(handle, complexes, complexes, 2, 8);
  EXPECT_EQ(launched_.size(), 2U);
}

TEST_F(HipModule, TheLargestCallsStayWithinTheGridsLimit) {
  const Handle handle(mi210);
  // No kernel runs, so nothing reads these.
  Buffer<float> values(handle, 64);
  const Buffer<std::int64_t> indices(handle, 64);
  constexpr std::int64_t many = std::int64_t{1} << 33;
  asum(handle, strided_batch(elements(values.data(), 4), many, 0), to_device(values.data()));
  const auto a = row_major(values.data(), 2, 4);
  sddmm(handle, 1, a, transposed(a), 0, coo(2, 2, many, indices.data(), indices.data(), values.data()));
  bsrmm(handle, 1, bsr(many, 1, many, 1, indices.data(), indices.data(), values.data()),
        row_major(values.data(), 1, 1), 0, row_major(values.data(), many, 1));
  EXPECT_GT(launched_.size(), 3U);

  const Resource kernel = executor(handle).load(unique_kernel()).front();
  executor(handle).launch(kernel, {{(1 << 22) - 1}, {1024}}, values.data());
  EXPECT_THAT(error_of([&] { executor(handle).launch(kernel, {{1 << 22}, {1024}}, values.data()); }),
              AllOf(HasSubstr("invalid_size"), HasSubstr("4194304 blocks of 1024 threads")));
}

TEST_F(HipModule, AHandleKeepsItsDeviceAndLeavesTheThreadsAlone) {
  ASSERT_EQ(hipSetDevice(radeon), hipSuccess);
  const Handle here;
  const Handle there(mi210);
  EXPECT_EQ(executor(here).device().info().ordinal, radeon);
  for (const Handle* handle : {&here, &there}) SmallSddmm(*handle).call();
  EXPECT_EQ(launched_.size(), 2U);
  EXPECT_EQ(current_device(), radeon);
  ASSERT_EQ(hipSetDevice(mi210), hipSuccess);
}

TEST_F(HipModule, ACaptureSurvivesCompilingAndAllocating) {
  const Handle handle;
  Device& device = executor(handle).device();
  const Resource stream = device.create_stream();
  handle.set_stream(stream.get());
  Buffer<double> x(handle, 1 << 20);
  const Resource graph =
      device.capture(stream.get(), [&] { nrm2(handle, elements(x.data(), 1 << 20), to_device(x.data())); });
  EXPECT_THAT(launched_, IsEmpty());
  device.replay(graph, stream.get());
  EXPECT_THAT(launched_, ElementsAre(HasSubstr("nrm2_f64")));
}

TEST_F(HipModule, AResultThatNeverArrivesIsAnError) {
  const Handle handle;
  const Buffer<float> x(handle, 8);
  EXPECT_THAT(error_of([&] { asum(handle, elements(x.data(), 8)); }), HasSubstr("without a result"));
}

TEST_F(HipModule, RunningOutOfMemoryLeavesNoErrorForTheProgramToFind) {
  EXPECT_THAT(error_of([] { Buffer<char>(Handle(radeon), 17ULL << 30); }), HasSubstr("memory_error"));
  EXPECT_EQ(hipGetLastError(), hipSuccess);
}

TEST_F(HipModule, AGpuThatHiprtcDoesNotKnowIsAnError) {
  const Handle handle(unknown_gpu);
  EXPECT_THAT(error_of([&] { SmallSddmm(handle).call(); }),
              AllOf(HasSubstr("compile_error"), HasSubstr("does not know gfx9999")));
}

void use_everything(const cache::Code& code) {
  const Handle handle(radeon);
  Device& device = executor(handle).device();
  const Resource stream = device.create_stream();
  const Resource event = device.create_event();
  const Resource mapped = device.allocate_mapped(8);
  const Resource kernel = device.load(code.bytes, code.entry);
  handle.set_stream(stream.get());
  const SmallSddmm small(handle);
  device.replay(device.capture(stream.get(), [&] { small.call(); }), stream.get());
  device.fill(executor(handle).workspace(8), 0, 8, stream.get());
  device.record(event, stream.get());
  device.microseconds_between(event, event);
  small.result();
}

TEST_F(HipModule, AnyCallMayFail) {
  const cache::Code code = Compiler::require(architecture_named("gfx1030")).compile(unique_kernel().front());
  use_everything(code);
  int reported = 0;
  for (int call = 0;; ++call) {
    ASSERT_EQ(hipSetDevice(mi210), hipSuccess);
    const std::size_t alive = stand_in().alive.size();
    stand_in().calls_before_failure = call;
    const std::string error = error_of([&] { use_everything(code); });
    if (std::exchange(stand_in().calls_before_failure, std::nullopt)) break;
    ASSERT_EQ(hipGetLastError(), hipSuccess) << call;
    if (error == "no error") {
      // It was a release or a return to the thread's device, which has nobody to tell.
      ASSERT_LE(stand_in().alive.size(), alive + 1) << call;
      continue;
    }
    ++reported;
    ASSERT_THAT(error, AllOf(HasSubstr("internal_error"), HasSubstr("the stand-in refuses")));
    ASSERT_EQ(stand_in().alive.size(), alive) << error;
    ASSERT_EQ(current_device(), mi210) << error;
  }
  EXPECT_GT(reported, 50);
}

/// For what the module reads only once in a process.
class HipModuleAtStart : public HipModule {
 protected:
  [[noreturn]] static void report(const std::function<void()>& action) {
    fmt::print(stderr, "{} and {} complaints", error_of(action), stand_in().complaints.size());
    std::_Exit(0);
  }
};

TEST_F(HipModuleAtStart, AVersionThatWouldRunACapturedLaunchRefusesIt) {
  const auto capture = [] {
    stand_in().version = 50'221'153;
    const Handle handle;
    const Resource stream = executor(handle).device().create_stream();
    handle.set_stream(stream.get());
    const SmallSddmm small(handle);
    small.call();
    executor(handle).device().capture(stream.get(), [&] { small.call(); });
  };
  EXPECT_EXIT(report(capture), testing::ExitedWithCode(0), "not_capturable.*before 5.4.* 0 complaints");
}

TEST_F(HipModuleAtStart, CodeForAnotherWaveSizeIsNeverLoaded) {
  const auto call = [] {
    stand_in().models[radeon].wave_size = 64;
    SmallSddmm(Handle(radeon)).call();
  };
  EXPECT_EXIT(report(call), testing::ExitedWithCode(0),
              "waves of 32, but gfx1030 has waves of 64 and 0 comp");
}

TEST_F(HipModuleAtStart, ARuntimeThatHasShutDownIsNotCalled) {
  const auto outlive = [] {
    static std::optional<Buffer<float>> kept;
    std::atexit([] {
      stand_in().calls_before_failure = 1000;
      kept.reset();
      const std::string error = error_of([] { Buffer<float>(Handle(), 1); });
      fmt::print(stderr, "{}; {} calls", error, 1000 - stand_in().calls_before_failure.value_or(0));
    });
    kept.emplace(Handle(), 1);
    std::exit(0);
  };
  EXPECT_EXIT(outlive(), testing::ExitedWithCode(0), "no_device: HIP has shut down.*; 0 calls");
  const ScopedVariable as_if_linked("LD_PRELOAD", KILN_HIP_LIBRARY);
  const ScopedVariable before_the_sanitizer(
      "ASAN_OPTIONS", environment_variable("ASAN_OPTIONS").value_or("") + ":verify_asan_link_order=0");
  EXPECT_EXIT(outlive(), testing::ExitedWithCode(0), "no error; [1-9]");
}

TEST_F(HipModuleAtStart, AnotherMajorVersionInTheProgramIsAnError) {
  const auto open = [] {
    dlopen(KILN_OTHER_HIP, RTLD_NOW | RTLD_LOCAL);
    Handle();
  };
  EXPECT_EXIT(report(open), testing::ExitedWithCode(0),
              "no_device.*has loaded .*/libamdhip64.so.4, but kiln was built for libamdhip64.so.[5-9]");
}

}  // namespace
}  // namespace kiln::test
