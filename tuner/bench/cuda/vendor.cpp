#include <cuda.h>
#include <dlfcn.h>

#include "runtime/support/error.hpp"
#include "tuner/bench/cuda/session.hpp"

// The driver is not linked, so that the program also starts on a machine without one.
#define KILN_STRING(name) #name
#define KILN_DRIVER(name) driver_call<decltype(&(name))>(KILN_STRING(name))

namespace kiln::bench {
namespace {

template <class Function>
Function driver_call(const char* name) {
  void* function = dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
  if (!function) fail(kiln_status_internal_error, "{}", dlerror());
  return reinterpret_cast<Function>(function);
}

using bench::check;

void check(CUresult result) {
  if (result != CUDA_SUCCESS)
    fail(kiln_status_internal_error, "the CUDA driver: error {}", std::to_underlying(result));
}

bool select_device(const Rig& rig) {
  const DeviceInfo& device = rig.executor().device().info();
  if (device.backend == "cuda") check(cudaSetDevice(device.ordinal));
  return device.backend == "cuda";
}

/// Learns the kernel, its shape and its arguments from a capture of the call.
class BareLaunch {
 public:
  explicit BareLaunch(const Rig& rig) : stream_(static_cast<CUstream>(rig.executor().stream())) {
    check(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    rig.workload().call();
    cudaGraph_t graph = nullptr;
    check(cudaStreamEndCapture(stream_, &graph));
    cudaGraphNode_t node = nullptr;
    std::size_t nodes = 1;
    check(cudaGraphGetNodes(graph, &node, &nodes));
    check(KILN_DRIVER(cuGraphKernelNodeGetParams)(node, &kernel_));
    std::size_t offset = 0;
    check(KILN_DRIVER(cuFuncGetParamInfo)(kernel_.func, 0, &offset, &size_));
    // The node holds the arguments as kiln passed them, in one buffer.
    void* const* option = kernel_.extra;
    while (option[0] != CU_LAUNCH_PARAM_BUFFER_POINTER) option += 2;
    const auto* bytes = static_cast<const std::byte*>(option[1]);
    arguments_.assign(bytes, bytes + size_);
    check(cudaGraphDestroy(graph));
  }

  void by_pointers() {
    void* pointers[] = {arguments_.data()};
    launch(pointers, nullptr);
  }

  void by_buffer() {
    void* extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, arguments_.data(), CU_LAUNCH_PARAM_BUFFER_SIZE, &size_,
                     CU_LAUNCH_PARAM_END};
    launch(nullptr, extra);
  }

 private:
  void launch(void** pointers, void** extra) const {
    check(launch_(kernel_.func, kernel_.gridDimX, kernel_.gridDimY, kernel_.gridDimZ, kernel_.blockDimX,
                  kernel_.blockDimY, kernel_.blockDimZ, kernel_.sharedMemBytes, stream_, pointers, extra));
  }

  decltype(&cuLaunchKernel) launch_ = KILN_DRIVER(cuLaunchKernel);
  CUstream stream_;
  CUDA_KERNEL_NODE_PARAMS kernel_{};
  std::size_t size_ = 0;
  std::vector<std::byte> arguments_;
};

}  // namespace

std::vector<Peer> vendor_peers(const Rig& rig) {
  if (!select_device(rig)) return {};
  for (const auto peers_of : {sddmm_peers, bsrmm_peers, bsrsm_peers, reduce_peers})
    if (std::vector<Peer> peers = peers_of(rig); !peers.empty()) return peers;
  return {};
}

std::vector<std::function<void()>> bare_launches(const Rig& rig) {
  if (!select_device(rig)) return {};
  const auto bare = std::make_shared<BareLaunch>(rig);
  return {[bare] { bare->by_pointers(); }, [bare] { bare->by_buffer(); }};
}

}  // namespace kiln::bench
