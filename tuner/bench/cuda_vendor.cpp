#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cusparse.h>
#include <dlfcn.h>

#include <numeric>

#include "runtime/support/error.hpp"
#include "tuner/bench/vendor.hpp"
#include "tuner/workloads/sddmm.hpp"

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

void check(cusparseStatus_t status) {
  if (status != CUSPARSE_STATUS_SUCCESS)
    fail(kiln_status_internal_error, "cuSPARSE: {}", cusparseGetErrorString(status));
}

void check(cudaError_t error) {
  if (error != cudaSuccess) fail(kiln_status_internal_error, "CUDA: {}", cudaGetErrorString(error));
}

void check(CUresult result) {
  if (result != CUDA_SUCCESS)
    fail(kiln_status_internal_error, "the CUDA driver: error {}", fmt::underlying(result));
}

bool select_device(const Rig& rig) {
  const DeviceInfo& device = rig.executor().device().info();
  if (device.backend == "cuda") check(cudaSetDevice(device.ordinal));
  return device.backend == "cuda";
}

cudaDataType cuda_type(const ElementType& type) {
  if (type.alignment() == sizeof(float)) return type.is_complex ? CUDA_C_32F : CUDA_R_32F;
  return type.is_complex ? CUDA_C_64F : CUDA_R_64F;
}

/// On CSR with 32-bit indices, preprocessed. `transposes_b` describes the same memory the other way round.
class CusparseSddmm {
 public:
  CusparseSddmm(Executor& executor, const tuner::SddmmOperands& operands, bool transposes_b)
      : executor_(executor),
        type_(cuda_type(element_type(operands.c.type))),
        op_b_(transposes_b ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE),
        alpha_(tuner::scalar_bytes(element_type(operands.c.type), tuner::SddmmOperands::alpha)),
        beta_(tuner::scalar_bytes(element_type(operands.c.type), operands.beta)) {
    check(cusparseCreate(&handle_));
    check(cusparseSetStream(handle_, static_cast<cudaStream_t>(executor.stream())));
    a_ = describe(operands.a, false);
    b_ = describe(operands.b, transposes_b);
    const tuner::Pattern& pattern = *operands.pattern;
    std::vector<std::int32_t> offsets(static_cast<std::size_t>(pattern.rows) + 1);
    std::vector<std::int32_t> columns;
    for (const tuner::Entry entry : pattern.entries) {
      ++offsets[static_cast<std::size_t>(entry.row) + 1];
      columns.push_back(entry.column);
    }
    std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
    check(cusparseCreateCsr(&c_, pattern.rows, pattern.columns, operands.c.entries, upload(offsets),
                            upload(columns), operands.c.values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_BASE_ZERO, type_));
    std::size_t bytes = 0;
    invoke(cusparseSDDMM_bufferSize, &bytes);
    buffer_ = executor.device().allocate_owned(bytes);
  }
  CusparseSddmm(const CusparseSddmm&) = delete;
  CusparseSddmm& operator=(const CusparseSddmm&) = delete;

  ~CusparseSddmm() {
    cusparseDestroySpMat(c_);
    cusparseDestroyDnMat(b_);
    cusparseDestroyDnMat(a_);
    cusparseDestroy(handle_);
  }

  void preprocess() { invoke(cusparseSDDMM_preprocess, buffer_.get()); }
  void call() { invoke(cusparseSDDMM, buffer_.get()); }

 private:
  void invoke(auto function, auto last) {
    check(function(handle_, CUSPARSE_OPERATION_NON_TRANSPOSE, op_b_, alpha_.data(), a_, b_, beta_.data(), c_,
                   type_, CUSPARSE_SDDMM_ALG_DEFAULT, last));
  }

  cusparseConstDnMatDescr_t describe(const untyped::Dense& matrix, bool transposed) const {
    cusparseConstDnMatDescr_t descriptor = nullptr;
    const bool by_rows = (matrix.order == kiln_order_row) != transposed;
    check(cusparseCreateConstDnMat(&descriptor, transposed ? matrix.columns : matrix.rows,
                                   transposed ? matrix.rows : matrix.columns, matrix.leading_dimension,
                                   matrix.values, type_, by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL));
    return descriptor;
  }

  void* upload(const std::vector<std::int32_t>& indices) {
    const std::size_t bytes = indices.size() * sizeof(std::int32_t);
    void* memory = indices_.emplace_back(executor_.device().allocate_owned(bytes)).get();
    executor_.device().copy_and_wait(memory, indices.data(), bytes, executor_.stream());
    return memory;
  }

  Executor& executor_;
  cudaDataType type_;
  cusparseOperation_t op_b_;
  tuner::ScalarBytes alpha_;
  tuner::ScalarBytes beta_;
  cusparseHandle_t handle_ = nullptr;
  cusparseConstDnMatDescr_t a_ = nullptr;
  cusparseConstDnMatDescr_t b_ = nullptr;
  cusparseSpMatDescr_t c_ = nullptr;
  std::vector<Resource> indices_;
  Resource buffer_;
};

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
  const tuner::SddmmOperands* operands = tuner::sddmm_operands(rig.workload());
  if (!select_device(rig) || !operands) return {};
  // CSR holds the entries in another order, so its output could not be checked.
  if (!std::ranges::is_sorted(operands->pattern->entries, {}, &tuner::Entry::row)) return {};
  std::vector<Peer> peers;
  for (const bool transposes_b : {false, true}) {
    const auto peer = std::make_shared<CusparseSddmm>(rig.executor(), *operands, transposes_b);
    peers.push_back({transposes_b ? "cusparseSDDMM, B transposed" : "cusparseSDDMM",
                     [peer] { peer->preprocess(); }, [peer] { peer->call(); }});
  }
  return peers;
}

std::vector<std::function<void()>> bare_launches(const Rig& rig) {
  if (!select_device(rig)) return {};
  const auto bare = std::make_shared<BareLaunch>(rig);
  return {[bare] { bare->by_pointers(); }, [bare] { bare->by_buffer(); }};
}

}  // namespace kiln::bench
