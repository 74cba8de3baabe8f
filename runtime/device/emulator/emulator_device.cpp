// A device whose memory is the host's, and whose streams do their work at once.
#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <map>
#include <mutex>
#include <tuple>

#include "runtime/device/backend.hpp"
#include "runtime/device/emulator/guarded_memory.hpp"
#include "runtime/device/emulator/scheduler.hpp"
#include "runtime/support/descriptor.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/host.hpp"
#include "runtime/support/immortal.hpp"

namespace kiln::emulator {
namespace {

/// Two, so that programs and tuning runs that choose a device can be tried.
constexpr int device_count = 2;
constexpr unsigned most_threads = 1024;
constexpr unsigned most_shared_bytes = 64 << 10;

using Graph = std::vector<std::function<void()>>;

/// A shared object, loaded from memory.
class Module {
 public:
  explicit Module(std::string_view code) : file_(memfd_create("kiln-kernel", MFD_CLOEXEC)) {
    // The loader tells objects apart by name, so the descriptor stays open while this one is loaded.
    const std::string name = fmt::format("/proc/self/fd/{}", file_.get());
    write_file(name, code);
    library_.reset(dlopen(name.c_str(), RTLD_NOW | RTLD_LOCAL));
    entry_ = library_ ? static_cast<Entry*>(dlsym(library_.get(), "kiln_emulator_entry")) : nullptr;
    if (!entry_) fail(kiln_status_internal_error, "cannot load a code object: {}", dlerror());
  }

  Entry* entry() const { return entry_; }

 private:
  Descriptor file_;
  std::unique_ptr<void, int (*)(void*)> library_{nullptr, dlclose};
  Entry* entry_;
};

/// Refuses what a GPU would.
void check_launch(const Entry& entry, const LaunchShape& shape, std::size_t argument_bytes) {
  if (argument_bytes != entry.argument_bytes)
    fail(kiln_status_internal_error, "the kernel takes {} bytes of arguments, but {} were passed",
         entry.argument_bytes, argument_bytes);
  const auto [x, y, z] = shape.blocks;
  const std::uint64_t threads = std::uint64_t{shape.threads.x} * shape.threads.y * shape.threads.z;
  if (std::min({x, y, z}) == 0 || std::max(y, z) > 65535 || threads == 0 || threads > most_threads ||
      shape.shared_bytes > most_shared_bytes)
    fail(kiln_status_internal_error, "cannot launch {} x {} x {} blocks of {} threads and {} shared bytes", x,
         y, z, threads, shape.shared_bytes);
}

DeviceInfo describe_device(int ordinal, const EmulatorSettings& settings) {
  return {.backend = "emulator",
          .ordinal = ordinal,
          .name = fmt::format("Emulator, wave {}", settings.wave_size),
          .architecture = architecture_named(fmt::format("emu{}", settings.wave_size)),
          .compute_units = 1,
          .memory_bytes = host_memory_bytes(),
          .cache_bytes = 0,
          .pci_address = {}};
}

class EmulatorDevice final : public Device {
 public:
  EmulatorDevice(int ordinal, const EmulatorSettings& settings)
      : info_(describe_device(ordinal, settings)), settings_(settings) {}

  const DeviceInfo& info() const override { return info_; }

  void* allocate(std::size_t bytes) override {
    auto memory = std::make_unique<GuardedMemory>(bytes);
    void* data = memory->data();
    const std::scoped_lock lock(mutex_);
    allocations_.emplace(data, std::move(memory));
    return data;
  }

  void release(void* memory) override {
    const std::scoped_lock lock(mutex_);
    if (allocations_.erase(memory) == 0) fail(kiln_status_invalid_pointer, "{} is not device memory", memory);
  }

  Resource allocate_mapped(std::size_t bytes) override { return allocate_owned(bytes); }

  void copy(void* destination, const void* source, std::size_t bytes, Stream stream) override {
    enqueue(stream, [=] { std::memcpy(destination, source, bytes); });
  }

  void fill(void* destination, unsigned char value, std::size_t bytes, Stream stream) override {
    enqueue(stream, [=] { std::memset(destination, value, bytes); });
  }

  Resource create_stream() override { return std::make_shared<std::byte>(); }

  std::uint64_t queue_of(Stream /*stream*/) override { return 0; }

  void synchronize(Stream stream) override {
    if (is_capturing(stream))
      fail(kiln_status_internal_error, "cannot wait for a stream that is being captured");
  }

  Resource create_event() override { return std::make_shared<double>(); }

  void record(const Resource& event, Stream stream) override {
    enqueue(stream, [event] {
      // The thread's own clock does not count the compilers that run beside it.
      timespec now{};
      clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
      *static_cast<double*>(event.get()) =
          static_cast<double>(now.tv_sec) * 1e6 + static_cast<double>(now.tv_nsec) / 1e3;
    });
  }

  double microseconds_between(const Resource& start, const Resource& end) override {
    return *static_cast<double*>(end.get()) - *static_cast<double*>(start.get());
  }

  bool is_capturing(Stream stream) override { return capture_on(stream) != nullptr; }

  Resource capture(Stream stream, const std::function<void()>& enqueue) override {
    auto graph = std::make_shared<Graph>();
    set_capture(stream, graph.get());
    try {
      enqueue();
    } catch (...) {
      set_capture(stream, nullptr);
      throw;
    }
    set_capture(stream, nullptr);
    return graph;
  }

  void replay(const Resource& graph, Stream stream) override {
    for (const auto& step : *static_cast<const Graph*>(graph.get())) enqueue(stream, step);
  }

  Resource load(std::string_view code, const std::string& /*entry*/) override {
    const auto module = std::make_shared<Module>(code);
    return {module, module->entry()};
  }

  void launch(const Resource& kernel, const LaunchShape& shape, std::span<const std::byte> arguments,
              Stream stream) override {
    const auto* entry = static_cast<const Entry*>(kernel.get());
    check_launch(*entry, shape, arguments.size());
    enqueue(stream, [this, entry, shape, copy = std::vector(arguments.begin(), arguments.end())] {
      run_grid(*entry, shape, copy.data(), settings_);
      check_margins();
    });
  }

 private:
  void enqueue(Stream stream, std::function<void()> step) {
    if (Graph* graph = capture_on(stream)) {
      graph->push_back(std::move(step));
    } else {
      step();
    }
  }

  Graph* capture_on(Stream stream) {
    const std::scoped_lock lock(mutex_);
    const auto found = captures_.find(stream);
    return found == captures_.end() ? nullptr : found->second;
  }

  void set_capture(Stream stream, Graph* graph) {
    const std::scoped_lock lock(mutex_);
    captures_[stream] = graph;
  }

  void check_margins() {
    const std::scoped_lock lock(mutex_);
    for (const auto& [data, memory] : allocations_)
      if (!memory->margins_intact())
        fail(kiln_status_internal_error, "a kernel wrote outside the allocation of {} bytes", memory->size());
  }

  DeviceInfo info_;
  EmulatorSettings settings_;
  std::mutex mutex_;
  std::map<void*, std::unique_ptr<GuardedMemory>> allocations_;
  std::map<Stream, Graph*> captures_;
};

class EmulatorBackend final : public Backend {
 public:
  std::vector<DeviceInfo> devices(const Settings& settings) override {
    std::vector<DeviceInfo> described;
    described.reserve(device_count);
    for (int ordinal = 0; ordinal < device_count; ++ordinal)
      described.push_back(describe_device(ordinal, settings.emulator));
    return described;
  }

  Device& open(std::optional<int> ordinal, const Settings& settings) override {
    const EmulatorSettings& emulator = settings.emulator;
    const std::scoped_lock lock(mutex_);
    return opened_
        .try_emplace({ordinal.value_or(0), emulator.wave_size, emulator.seed}, ordinal.value_or(0), emulator)
        .first->second;
  }

 private:
  std::mutex mutex_;
  std::map<std::tuple<int, int, std::uint64_t>, EmulatorDevice> opened_;
};

}  // namespace
}  // namespace kiln::emulator

kiln::Backend* kiln_backend() {
  static auto& backend = kiln::immortal<kiln::emulator::EmulatorBackend>();
  return &backend;
}
