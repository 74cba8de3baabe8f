#include "tuner/measure/cold_timer.hpp"

#include "probes/arguments.hpp"

namespace kiln::tuner {

std::size_t flush_bytes(const DeviceInfo& device) {
  if (device.architecture.vendor == Vendor::emulator) return 0;
  return std::min(std::max(std::size_t{1} << 30, 4 * device.cache_bytes), device.memory_bytes / 4);
}

KernelSource probe_source(const std::string& name, const std::string& type) {
  return instantiate("probes/probes.hip", "probe_" + name, "probe_kernels::" + type);
}

LaunchShape probe_shape(const DeviceInfo& device) {
  return {.blocks = {static_cast<unsigned>(device.compute_units) * 32},
          .threads = {probe_kernels::probe_threads}};
}

ColdTimer::ColdTimer(Executor& executor)
    : executor_(executor),
      bytes_(flush_bytes(executor.device().info())),
      memory_(executor.device().allocate_owned(bytes_)),
      start_(executor.device().create_event()),
      end_(executor.device().create_event()) {
  if (bytes_ == 0) return;
  executor.device().fill(memory(), 0, bytes_, executor.stream());
  read_ = executor.load({probe_source("read", "Read")}).front();
}

void ColdTimer::read_memory() {
  if (bytes_ == 0) return;
  executor_.launch(read_, probe_shape(executor_.device().info()),
                   probe_kernels::ProbeArguments{memory(), static_cast<long long>(bytes_ / 16)});
}

double ColdTimer::time(const std::function<void()>& enqueue) {
  Device& device = executor_.device();
  read_memory();
  device.record(start_, executor_.stream());
  enqueue();
  device.record(end_, executor_.stream());
  device.synchronize(executor_.stream());
  return device.microseconds_between(start_, end_);
}

}  // namespace kiln::tuner
