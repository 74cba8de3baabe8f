// The ways in which cuBLAS and CUB can do a reduction.
#include "tuner/workloads/reduce.hpp"

#include "tuner/bench/cuda/cub.hpp"
#include "tuner/bench/cuda/session.hpp"

namespace kiln::bench {
namespace {

using untyped::Reduction;

/// They sum f32 in f32, however long the vector.
constexpr double slack = 1000;

int size(std::int64_t value) { return static_cast<int>(value); }

template <class T, class Result>
cublasStatus_t call_typed(cublasStatus_t (*routine)(cublasHandle_t, int, const T*, int, Result*),
                          cublasHandle_t blas, const tuner::ReduceOperands& operands) {
  return routine(blas, size(operands.x.length), static_cast<const T*>(operands.x.values),
                 size(operands.x.increment), static_cast<Result*>(operands.results.values));
}

/// The routines are for f32, f64, c32 and c64.
cublasStatus_t call_one_of(cublasHandle_t blas, const tuner::ReduceOperands& operands, auto... routines) {
  cublasStatus_t status = CUBLAS_STATUS_NOT_SUPPORTED;
  std::int64_t skipped = element_type(operands.x.type).position();
  ((status = skipped-- == 0 ? call_typed(routines, blas, operands) : status), ...);
  return status;
}

cublasStatus_t call_level_one(cublasHandle_t blas, const tuner::ReduceOperands& operands) {
  const auto& [reduction, x, y, results] = operands;
  if (reduction == Reduction::iamax)
    return call_one_of(blas, operands, cublasIsamax, cublasIdamax, cublasIcamax, cublasIzamax);
  if (reduction == Reduction::iamin)
    return call_one_of(blas, operands, cublasIsamin, cublasIdamin, cublasIcamin, cublasIzamin);
  if (reduction == Reduction::asum)
    return call_one_of(blas, operands, cublasSasum, cublasDasum, cublasScasum, cublasDzasum);
  if (reduction == Reduction::nrm2)
    return call_one_of(blas, operands, cublasSnrm2, cublasDnrm2, cublasScnrm2, cublasDznrm2);
  const cudaDataType type = cuda_type(element_type(x.type));
  return (reduction == Reduction::dot ? cublasDotEx : cublasDotcEx)(
      blas, size(x.length), x.values, type, size(x.increment), y.values, type, size(y.increment),
      results.values, type, type);
}

/// Each x is a matrix of one column, transposed.
template <class T>
cublasStatus_t call_gemv(cublasHandle_t blas, const tuner::ReduceOperands& operands, auto strided,
                         auto batched, void* pointers) {
  const auto& [reduction, x, y, results] = operands;
  const T one = 1;
  const T zero = 0;
  const int n = size(x.length);
  if (x.by_pointers)
    return batched(blas, CUBLAS_OP_T, n, 1, &one, static_cast<const T* const*>(x.values), n,
                   static_cast<const T* const*>(y.values), 1, &zero, static_cast<T* const*>(pointers), 1,
                   size(x.count));
  return strided(blas, CUBLAS_OP_T, n, 1, &one, static_cast<const T*>(x.values), n, x.stride,
                 static_cast<const T*>(y.values), 1, y.stride, &zero, static_cast<T*>(results.values), 1, 1,
                 size(x.count));
}

Peer gemv_peer(const std::shared_ptr<Session>& session, const tuner::ReduceOperands& operands) {
  std::vector<void*> results(static_cast<std::size_t>(operands.x.by_pointers ? operands.x.count : 1));
  for (std::int64_t i = 0; i < std::ssize(results); ++i)
    results.begin()[i] = static_cast<std::byte*>(operands.results.values) + i * operands.results.bytes;
  return {operands.x.by_pointers ? "cublas?gemvBatched" : "cublas?gemvStridedBatched", [] {},
          [=, pointers = session->upload(results)] {
            check(operands.x.type == kiln_datatype_f32_r
                      ? call_gemv<float>(session->blas(), operands, cublasSgemvStridedBatched,
                                         cublasSgemvBatched, pointers)
                      : call_gemv<double>(session->blas(), operands, cublasDgemvStridedBatched,
                                          cublasDgemvBatched, pointers));
          }};
}

std::optional<Peer> cub_peer(const std::shared_ptr<Session>& session, const tuner::ReduceOperands& operands) {
  const auto& [reduction, x, y, results] = operands;
  const CubReduction task{reduction, x, y, results.values};
  std::size_t bytes = 0;
  if (cub_reduce(task, nullptr, bytes, session->stream()) != cudaSuccess) return std::nullopt;
  return Peer{x.count == 1 ? "cub::DeviceReduce" : "cub::DeviceSegmentedReduce", [] {},
              [=, scratch = session->allocate(bytes)]() mutable {
                check(cub_reduce(task, scratch, bytes, session->stream()));
              }};
}

}  // namespace

std::vector<Peer> reduce_peers(const Rig& rig) {
  const tuner::ReduceOperands* found = tuner::reduce_operands(rig.workload());
  if (!found) return {};
  const tuner::ReduceOperands operands = *found;
  const untyped::Vectors& x = operands.x;
  const ElementType& type = element_type(x.type);
  const int usual_bytes = ops::reduce::has_y(operands.reduction) ? type.bytes : type.real().bytes;
  if (type.is_16_bit() || x.length == 0 || x.increment < 1 || std::max(x.length, x.count) > INT32_MAX ||
      operands.results.bytes != (ops::reduce::gives_index(operands.reduction) ? 4 : usual_bytes))
    return {};
  const auto session = std::make_shared<Session>(rig.executor());
  std::vector<Peer> peers;
  if (x.count == 1 && !x.by_pointers) {
    check(cublasSetPointerMode(
        session->blas(), operands.results.on_device ? CUBLAS_POINTER_MODE_DEVICE : CUBLAS_POINTER_MODE_HOST));
    peers.push_back({"cuBLAS", [] {}, [=] { check(call_level_one(session->blas(), operands)); }});
  } else if (operands.reduction == Reduction::dot && !type.is_complex && x.increment == 1 &&
             operands.results.on_device) {
    peers.push_back(gemv_peer(session, operands));
  }
  if (x.increment == 1 && operands.results.on_device)
    if (std::optional<Peer> peer = cub_peer(session, operands)) peers.push_back(*std::move(peer));
  for (Peer& peer : peers) peer.slack = slack;
  return peers;
}

}  // namespace kiln::bench
