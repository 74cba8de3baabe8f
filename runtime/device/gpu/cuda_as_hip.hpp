// The CUDA driver API under HIP's names, as far as gpu_device.cpp uses them.
#pragma once

#include <cuda.h>

#include <cstddef>

using hipError_t = CUresult;
using hipStream_t = CUstream;
using hipEvent_t = CUevent;
using hipModule_t = CUmodule;
using hipFunction_t = CUfunction;
using hipGraph_t = CUgraph;
using hipGraphExec_t = CUgraphExec;
using hipStreamCaptureMode = CUstreamCaptureMode;
using hipStreamCaptureStatus = CUstreamCaptureStatus;
enum hipMemcpyKind { hipMemcpyDefault };

constexpr auto hipSuccess = CUDA_SUCCESS;
constexpr auto hipErrorDeinitialized = CUDA_ERROR_DEINITIALIZED;
constexpr auto hipErrorOutOfMemory = CUDA_ERROR_OUT_OF_MEMORY;
constexpr auto hipStreamNonBlocking = CU_STREAM_NON_BLOCKING;
constexpr unsigned hipHostMallocMapped = CU_MEMHOSTALLOC_DEVICEMAP;
/// Mapped memory always is.
constexpr unsigned hipHostMallocCoherent = 0;
constexpr auto hipEventDefault = CU_EVENT_DEFAULT;
constexpr auto hipStreamCaptureModeGlobal = CU_STREAM_CAPTURE_MODE_GLOBAL;
constexpr auto hipStreamCaptureModeRelaxed = CU_STREAM_CAPTURE_MODE_RELAXED;
constexpr auto hipStreamCaptureStatusNone = CU_STREAM_CAPTURE_STATUS_NONE;

#define HIP_LAUNCH_PARAM_BUFFER_POINTER CU_LAUNCH_PARAM_BUFFER_POINTER
#define HIP_LAUNCH_PARAM_BUFFER_SIZE CU_LAUNCH_PARAM_BUFFER_SIZE
#define HIP_LAUNCH_PARAM_END CU_LAUNCH_PARAM_END

#define hipHostMalloc cuMemHostAlloc
#define hipHostFree cuMemFreeHost
#define hipStreamCreateWithFlags cuStreamCreate
#define hipStreamDestroy cuStreamDestroy
#define hipStreamSynchronize cuStreamSynchronize
#define hipStreamIsCapturing cuStreamIsCapturing
#define hipStreamBeginCapture cuStreamBeginCapture
#define hipStreamEndCapture cuStreamEndCapture
#define hipThreadExchangeStreamCaptureMode cuThreadExchangeStreamCaptureMode
#define hipGraphInstantiateWithFlags cuGraphInstantiateWithFlags
#define hipGraphLaunch cuGraphLaunch
#define hipGraphDestroy cuGraphDestroy
#define hipGraphExecDestroy cuGraphExecDestroy
#define hipEventCreateWithFlags cuEventCreate
#define hipEventDestroy cuEventDestroy
#define hipEventRecord cuEventRecord
#define hipEventElapsedTime cuEventElapsedTime
#define hipModuleLoadData cuModuleLoadData
#define hipModuleUnload cuModuleUnload
#define hipModuleGetFunction cuModuleGetFunction
#define hipModuleLaunchKernel cuLaunchKernel

inline const char* hipGetErrorString(hipError_t error) {
  const char* text = nullptr;
  return cuGetErrorString(error, &text) == CUDA_SUCCESS ? text : "unknown error";
}

/// The driver API keeps none.
inline hipError_t hipGetLastError() { return hipSuccess; }

inline hipError_t hipMalloc(void** memory, std::size_t bytes) {
  return cuMemAlloc(reinterpret_cast<CUdeviceptr*>(memory), bytes);
}

inline hipError_t hipFree(void* memory) { return cuMemFree(reinterpret_cast<CUdeviceptr>(memory)); }

inline hipError_t hipMemcpyAsync(void* destination, const void* source, std::size_t bytes,
                                 hipMemcpyKind /*kind*/, hipStream_t stream) {
  return cuMemcpyAsync(reinterpret_cast<CUdeviceptr>(destination), reinterpret_cast<CUdeviceptr>(source),
                       bytes, stream);
}

inline hipError_t hipMemsetAsync(void* destination, int value, std::size_t bytes, hipStream_t stream) {
  return cuMemsetD8Async(reinterpret_cast<CUdeviceptr>(destination), static_cast<unsigned char>(value), bytes,
                         stream);
}
