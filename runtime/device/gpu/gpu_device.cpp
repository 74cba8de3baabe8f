// The device of both vendors, written in HIP's names.
#include <map>
#include <mutex>

#include "runtime/device/backend.hpp"
#include "runtime/device/gpu/vendor.hpp"
#include "runtime/support/immortal.hpp"

namespace kiln::gpu {
namespace {

/// Makes a device current, and gives the thread its own back afterwards.
class Bound {
 public:
  explicit Bound(Binding wanted) : previous_(current_binding()), switched_(previous_ != wanted) {
    if (switched_) check(bind(wanted), "select the device");
  }
  Bound(const Bound&) = delete;
  Bound& operator=(const Bound&) = delete;
  ~Bound() {
    if (switched_) forget(bind(previous_));
  }

 private:
  Binding previous_;
  bool switched_;
};

/// Without this, allocating or loading would invalidate any capture in progress, another thread's included.
class BesideCapture {
 public:
  BesideCapture() { forget(hipThreadExchangeStreamCaptureMode(&mode_)); }
  BesideCapture(const BesideCapture&) = delete;
  BesideCapture& operator=(const BesideCapture&) = delete;
  ~BesideCapture() { forget(hipThreadExchangeStreamCaptureMode(&mode_)); }

 private:
  hipStreamCaptureMode mode_ = hipStreamCaptureModeRelaxed;
};

hipStream_t native(Stream stream) { return static_cast<hipStream_t>(stream); }

class GpuDevice final : public Device {
 public:
  GpuDevice(Binding binding, DeviceInfo info) : binding_(binding), info_(std::move(info)) {}

  const DeviceInfo& info() const override { return info_; }

  void* allocate(std::size_t bytes) override {
    const Bound bound(binding_);
    const BesideCapture beside_capture;
    void* memory = nullptr;
    check(hipMalloc(&memory, bytes), fmt::format("allocate {} bytes of device memory", bytes).c_str());
    return memory;
  }

  void release(void* memory) override {
    const Bound bound(binding_);
    const BesideCapture beside_capture;
    check(hipFree(memory), "free device memory");
  }

  Resource allocate_mapped(std::size_t bytes) override {
    const Bound bound(binding_);
    const BesideCapture beside_capture;
    void* memory = nullptr;
    check(hipHostMalloc(&memory, bytes, hipHostMallocMapped | hipHostMallocCoherent),
          "allocate mapped host memory");
    return own(memory, hipHostFree);
  }

  void copy(void* destination, const void* source, std::size_t bytes, Stream stream) override {
    const Bound bound(binding_);
    check(hipMemcpyAsync(destination, source, bytes, hipMemcpyDefault, native(stream)), "copy memory");
  }

  void fill(void* destination, unsigned char value, std::size_t bytes, Stream stream) override {
    const Bound bound(binding_);
    check(hipMemsetAsync(destination, value, bytes, native(stream)), "fill memory");
  }

  Resource create_stream() override {
    const Bound bound(binding_);
    hipStream_t stream = nullptr;
    check(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking), "create a stream");
    return own(stream, hipStreamDestroy);
  }

  std::uint64_t queue_of(Stream stream) override {
    const Bound bound(binding_);
    return identify_queue(native(stream));
  }

  void synchronize(Stream stream) override {
    const Bound bound(binding_);
    const BesideCapture beside_capture;
    check(hipStreamSynchronize(native(stream)), "finish the stream's work");
  }

  Resource create_event() override {
    const Bound bound(binding_);
    hipEvent_t event = nullptr;
    check(hipEventCreateWithFlags(&event, hipEventDefault), "create an event");
    return own(event, hipEventDestroy);
  }

  void record(const Resource& event, Stream stream) override {
    const Bound bound(binding_);
    check(hipEventRecord(static_cast<hipEvent_t>(event.get()), native(stream)), "record an event");
  }

  double microseconds_between(const Resource& start, const Resource& end) override {
    const Bound bound(binding_);
    float milliseconds = 0;
    check(hipEventElapsedTime(&milliseconds, static_cast<hipEvent_t>(start.get()),
                              static_cast<hipEvent_t>(end.get())),
          "read an event's time");
    return milliseconds * 1e3;
  }

  bool is_capturing(Stream stream) override {
    const Bound bound(binding_);
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    check(hipStreamIsCapturing(native(stream), &status), "query the stream");
    return status != hipStreamCaptureStatusNone;
  }

  Resource capture(Stream stream, const std::function<void()>& enqueue) override {
    const Bound bound(binding_);
    check(hipStreamBeginCapture(native(stream), hipStreamCaptureModeGlobal), "begin a capture");
    try {
      enqueue();
    } catch (...) {
      end_capture(stream);
      throw;
    }
    const Resource graph = end_capture(stream);
    hipGraphExec_t executable = nullptr;
    check(hipGraphInstantiateWithFlags(&executable, static_cast<hipGraph_t>(graph.get()), 0),
          "build a graph");
    return own(executable, hipGraphExecDestroy);
  }

  void replay(const Resource& graph, Stream stream) override {
    const Bound bound(binding_);
    check(hipGraphLaunch(static_cast<hipGraphExec_t>(graph.get()), native(stream)), "launch a graph");
  }

  Resource load(std::string_view code, const std::string& entry) override {
    const Bound bound(binding_);
    const BesideCapture beside_capture;
    // HIP reads the image lazily, so it has to live as long as the module.
    const auto loaded = std::make_shared<std::pair<std::string, Resource>>(code, nullptr);
    hipModule_t module = nullptr;
    check(hipModuleLoadData(&module, loaded->first.data()), "load a code object");
    loaded->second = own(module, hipModuleUnload);
    hipFunction_t function = nullptr;
    check(hipModuleGetFunction(&function, module, entry.c_str()), "find the kernel in its code object");
    allow_all_shared_memory(function, info().architecture);
    return {loaded, function};
  }

  void launch(const Resource& kernel, const LaunchShape& shape, std::span<const std::byte> arguments,
              Stream stream) override {
    const Bound bound(binding_);
    check_shape(shape);
    if (!info_.can_capture && stream && is_capturing(stream))
      fail(kiln_status_not_capturable, "HIP before 5.4 cannot capture a kernel that is loaded at run time");
    std::size_t size = arguments.size();
    void* parameters[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, const_cast<std::byte*>(arguments.data()),
                          HIP_LAUNCH_PARAM_BUFFER_SIZE, &size, HIP_LAUNCH_PARAM_END};
    check(hipModuleLaunchKernel(static_cast<hipFunction_t>(kernel.get()), shape.blocks.x, shape.blocks.y,
                                shape.blocks.z, shape.threads.x, shape.threads.y, shape.threads.z,
                                shape.shared_bytes, native(stream), nullptr, parameters),
          "launch a kernel");
  }

 private:
  template <class Object>
  Resource own(Object* object, hipError_t (*destroy)(Object*)) const {
    return {object, [binding = binding_, destroy](Object* owned) {
              try {
                const Bound bound(binding);
                const BesideCapture beside_capture;
                forget(destroy(owned));
              } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a dead context has taken it along.
              }
            }};
  }

  Resource end_capture(Stream stream) const {
    hipGraph_t graph = nullptr;
    check(hipStreamEndCapture(native(stream), &graph), "end a capture");
    return own(graph, hipGraphDestroy);
  }

  Binding binding_;
  DeviceInfo info_;
};

class GpuBackend final : public Backend {
 public:
  std::vector<DeviceInfo> devices(const Settings& /*settings*/) override {
    const std::scoped_lock lock(mutex_);
    if (described_.empty()) {
      std::vector<DeviceInfo> described;
      for (int ordinal = 0, count = device_count(); ordinal < count; ++ordinal)
        described.push_back(describe_device(ordinal));
      if (described.empty()) fail(kiln_status_no_device, "the driver reports no device");
      described_ = std::move(described);
    }
    return described_;
  }

  Device& open(std::optional<int> ordinal, const Settings& settings) override {
    const std::vector<DeviceInfo> known = devices(settings);
    const Context context = find_context(ordinal);
    const std::scoped_lock lock(mutex_);
    return opened_
        .try_emplace(context.identity, context.binding, known.at(static_cast<std::size_t>(context.ordinal)))
        .first->second;
  }

 private:
  std::mutex mutex_;
  std::vector<DeviceInfo> described_;
  std::map<std::uint64_t, GpuDevice> opened_;
};

}  // namespace
}  // namespace kiln::gpu

kiln::Backend* kiln_backend() {
  static auto& backend = kiln::immortal<kiln::gpu::GpuBackend>();
  return &backend;
}
