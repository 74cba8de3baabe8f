#include "tests/runtime/device/hip/stand_in.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <mutex>
#include <utility>

#include "runtime/device/gpu/hip_api.hpp"
#include "runtime/support/immortal.hpp"

namespace kiln::test {
namespace {

using Graph = std::vector<std::function<void()>>;
using Time = std::chrono::steady_clock::time_point;

struct Refusal {
  hipError_t error;
  std::string complaint;
};

struct Queue {
  int device;
};

struct Module {
  CodeObject code;
  int device;
};

thread_local int bound_device = 0;
thread_local hipStreamCaptureMode capture_mode = hipStreamCaptureModeGlobal;
/// It stays until it is read, as in HIP 7.
thread_local hipError_t last_error = hipSuccess;

std::map<hipStream_t, Graph>& captures() {
  static auto& open = immortal<std::map<hipStream_t, Graph>>();
  return open;
}

template <class Action>
hipError_t api(Action action) {
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  std::optional<int>& calls = stand_in().calls_before_failure;
  if (calls && (*calls)-- == 0) {
    calls.reset();
    return last_error = hipErrorUnknown;
  }
  try {
    action();
    return hipSuccess;
  } catch (const Refusal& refusal) {
    if (!refusal.complaint.empty()) stand_in().complaints.push_back(refusal.complaint);
    return last_error = refusal.error;
  }
}

void require(bool holds, hipError_t error, const std::string& complaint) {
  if (!holds) throw Refusal{error, complaint};
}

void accept(const std::string& objection, hipError_t error) { require(objection.empty(), error, objection); }

void require_no_capture(const char* action) {
  require(captures().empty() || capture_mode == hipStreamCaptureModeRelaxed, hipErrorStreamCaptureUnsupported,
          fmt::format("{} during a capture", action));
}

template <class Handle, class Object>
void make(Handle* handle, Object object) {
  auto owned = std::make_shared<Object>(std::move(object));
  *handle = reinterpret_cast<Handle>(owned.get());
  stand_in().alive.emplace(*handle, std::move(owned));
}

template <class Object>
Object& object_of(const void* handle) {
  const auto found = stand_in().alive.find(handle);
  require(found != stand_in().alive.end(), hipErrorInvalidHandle, "a handle that is not alive");
  return *static_cast<Object*>(found->second.get());
}

hipError_t release(const void* handle) {
  return api(
      [&] { require(stand_in().alive.erase(handle) == 1, hipErrorInvalidHandle, "a second release"); });
}

const StandInModel& model(int device) {
  require(device >= 0 && device < std::ssize(stand_in().models), hipErrorInvalidDevice, "no such device");
  return stand_in().models[static_cast<std::size_t>(device)];
}

hipError_t allocate(void** memory, std::size_t bytes) {
  return api([&] {
    require_no_capture("an allocation");
    require(bytes <= model(bound_device).memory_bytes, hipErrorOutOfMemory, "");
    *memory =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    require(*memory != MAP_FAILED, hipErrorOutOfMemory, "");
    stand_in().alive.emplace(*memory, Resource(*memory, [bytes](void* mapped) { munmap(mapped, bytes); }));
  });
}

hipError_t deallocate(void* memory) {
  const hipError_t refused = api([] { require_no_capture("freeing"); });
  return refused != hipSuccess ? refused : release(memory);
}

int device_of(hipStream_t stream) {
  return !stream || stream == hipStreamPerThread ? bound_device : object_of<Queue>(stream).device;
}

void enqueue(hipStream_t stream, std::function<void()> step) {
  require(device_of(stream) == bound_device, hipErrorInvalidHandle, "a stream of another device");
  const auto capture = captures().find(stream);
  if (capture == captures().end()) {
    step();
  } else {
    capture->second.push_back(std::move(step));
  }
}

StandIn::Arguments arguments_in(void** parameters, void** extra) {
  if (parameters || !extra || extra[0] != HIP_LAUNCH_PARAM_BUFFER_POINTER ||
      extra[2] != HIP_LAUNCH_PARAM_BUFFER_SIZE || extra[4] != HIP_LAUNCH_PARAM_END)
    throw Refusal{hipErrorInvalidValue, "arguments in another order than the one that HIP reads"};
  return {static_cast<const std::byte*>(extra[1]), *static_cast<const std::size_t*>(extra[3])};
}

}  // namespace

StandIn& stand_in() {
  static auto& runtime = immortal<StandIn>();
  return runtime;
}

}  // namespace kiln::test

using namespace kiln::test;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): HIP's names differ between versions.

hipError_t hipGetLastError() { return std::exchange(last_error, hipSuccess); }
const char* hipGetErrorString(hipError_t /*error*/) { return "the stand-in refuses"; }

hipError_t hipRuntimeGetVersion(int* version) {
  return api([&] { *version = stand_in().version; });
}

hipError_t hipGetDeviceCount(int* count) {
  return api([&] {
    *count = static_cast<int>(stand_in().models.size());
    require(*count > 0, hipErrorNoDevice, "");
  });
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int device) {
  return api([&] {
    const StandInModel& own = model(device);
    *properties = {};
    own.name.copy(properties->name, sizeof(properties->name) - 1);
    own.target.copy(properties->gcnArchName, sizeof(properties->gcnArchName) - 1);
    properties->warpSize = own.wave_size;
    properties->multiProcessorCount = own.compute_units;
    properties->totalGlobalMem = own.memory_bytes;
    properties->l2CacheSize = 4 << 20;
    properties->pciBusID = 0xc1 + device;
  });
}

hipError_t hipGetDevice(int* device) {
  return api([&] { *device = bound_device; });
}

hipError_t hipSetDevice(int device) {
  return api([&] {
    model(device);
    bound_device = device;
  });
}

hipError_t hipMalloc(void** memory, std::size_t bytes) { return allocate(memory, bytes); }
hipError_t hipFree(void* memory) { return deallocate(memory); }
hipError_t hipHostFree(void* memory) { return deallocate(memory); }

hipError_t hipHostMalloc(void** memory, std::size_t bytes, unsigned flags) {
  // Without the flag the host may see nothing until the kernel has ended.
  const hipError_t refused = api(
      [&] { require((flags & hipHostMallocCoherent) != 0, hipErrorInvalidValue, "incoherent host memory"); });
  return refused != hipSuccess ? refused : allocate(memory, bytes);
}

hipError_t hipMemcpyAsync(void* destination, const void* source, std::size_t bytes, hipMemcpyKind /*kind*/,
                          hipStream_t stream) {
  return api([&] { enqueue(stream, [=] { std::memcpy(destination, source, bytes); }); });
}

hipError_t hipMemsetAsync(void* destination, int value, std::size_t bytes, hipStream_t stream) {
  return api([&] { enqueue(stream, [=] { std::memset(destination, value, bytes); }); });
}

hipError_t hipStreamCreateWithFlags(hipStream_t* stream, unsigned /*flags*/) {
  return api([&] { make(stream, Queue{bound_device}); });
}

hipError_t hipStreamDestroy(hipStream_t stream) { return release(stream); }

hipError_t hipStreamSynchronize(hipStream_t stream) {
  return api([&] {
    require_no_capture("a wait");
    require(!captures().contains(stream), hipErrorStreamCaptureUnsupported, "a wait for a captured stream");
  });
}

hipError_t hipEventCreateWithFlags(hipEvent_t* event, unsigned /*flags*/) {
  return api([&] { make(event, Time()); });
}

hipError_t hipEventDestroy(hipEvent_t event) { return release(event); }

hipError_t hipEventRecord(hipEvent_t event, hipStream_t stream) {
  return api([&] { enqueue(stream, [event] { object_of<Time>(event) = Time::clock::now(); }); });
}

hipError_t hipEventElapsedTime(float* milliseconds, hipEvent_t start, hipEvent_t end) {
  return api([&] {
    *milliseconds =
        std::chrono::duration<float, std::milli>(object_of<Time>(end) - object_of<Time>(start)).count();
  });
}

hipError_t hipThreadExchangeStreamCaptureMode(hipStreamCaptureMode* mode) {
  std::swap(*mode, capture_mode);
  return hipSuccess;
}

hipError_t hipStreamIsCapturing(hipStream_t stream, hipStreamCaptureStatus* status) {
  return api([&] {
    *status = captures().contains(stream) ? hipStreamCaptureStatusActive : hipStreamCaptureStatusNone;
  });
}

hipError_t hipStreamBeginCapture(hipStream_t stream, hipStreamCaptureMode /*mode*/) {
  return api([&] {
    require(stream != nullptr && captures().try_emplace(stream).second, hipErrorStreamCaptureUnsupported,
            "a capture of the null stream, or a second one");
  });
}

hipError_t hipStreamEndCapture(hipStream_t stream, hipGraph_t* graph) {
  // Even a failure ends it.
  auto capture = captures().extract(stream);
  return api([&] {
    require(!capture.empty(), hipErrorIllegalState, "no capture to end");
    make(graph, std::move(capture.mapped()));
  });
}

hipError_t hipGraphInstantiateWithFlags(hipGraphExec_t* executable, hipGraph_t graph,
                                        unsigned long long /*flags*/) {
  return api([&] { make(executable, object_of<Graph>(graph)); });
}

hipError_t hipGraphLaunch(hipGraphExec_t executable, hipStream_t stream) {
  return api([&] {
    for (const auto& step : object_of<Graph>(executable)) enqueue(stream, step);
  });
}

hipError_t hipGraphDestroy(hipGraph_t graph) { return release(graph); }
hipError_t hipGraphExecDestroy(hipGraphExec_t executable) { return release(executable); }

hipError_t hipModuleLoadData(hipModule_t* module, const void* image) {
  return api([&] {
    try {
      Module loaded{CodeObject(image), bound_device};
      accept(loaded.code.check_device(model(bound_device).target, model(bound_device).wave_size),
             hipErrorNoBinaryForGpu);
      make(module, std::move(loaded));
    } catch (const std::exception& error) {
      accept(error.what(), hipErrorInvalidImage);
    }
  });
}

hipError_t hipModuleUnload(hipModule_t module) { return release(module); }

hipError_t hipModuleGetFunction(hipFunction_t* function, hipModule_t module, const char* name) {
  return api([&] {
    accept(object_of<Module>(module).code.check_symbol(name), hipErrorNotFound);
    *function = reinterpret_cast<hipFunction_t>(module);
  });
}

hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned blocks_x, unsigned blocks_y,
                                 unsigned blocks_z, unsigned threads_x, unsigned threads_y,
                                 unsigned threads_z, unsigned shared_bytes, hipStream_t stream,
                                 void** parameters, void** extra) {
  return api([&] {
    const Module& module = object_of<Module>(function);
    require(module.device == bound_device, hipErrorInvalidDevice, "a kernel of another device");
    require(stand_in().version >= 50'400'000 || !captures().contains(stream), hipErrorUnknown,
            "a launch that this version would run and not capture");
    const kiln::LaunchShape shape{
        {blocks_x, blocks_y, blocks_z}, {threads_x, threads_y, threads_z}, shared_bytes};
    const StandIn::Arguments arguments = arguments_in(parameters, extra);
    accept(module.code.check_launch(shape, arguments), hipErrorInvalidValue);
    enqueue(stream, [function, shape, copy = std::vector(arguments.begin(), arguments.end())] {
      if (stand_in().on_launch) stand_in().on_launch(object_of<Module>(function).code, shape, copy);
    });
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
