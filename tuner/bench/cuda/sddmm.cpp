#include "tuner/workloads/sddmm.hpp"

#include "tuner/bench/cuda/session.hpp"

namespace kiln::bench {

std::vector<Peer> sddmm_peers(const Rig& rig) {
  const tuner::SddmmOperands* operands = tuner::sddmm_operands(rig.workload());
  // CSR holds unsorted entries in another order, so its output could not be checked.
  if (!operands || !std::ranges::is_sorted(operands->pattern->entries, {}, &tuner::Entry::row)) return {};
  const ElementType& type = element_type(operands->c.type);
  const auto session = std::make_shared<Session>(rig.executor());
  const auto describe_c = session->csr_describer(*operands->pattern, operands->c.values, type);
  std::vector<Peer> peers;
  for (const bool transposes_b : {false, true}) {
    const auto invoke =
        [session, compute = cuda_type(type),
         op_b = transposes_b ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE,
         alpha = tuner::scalar_bytes(type, tuner::SddmmOperands::alpha),
         beta = tuner::scalar_bytes(type, operands->beta), a = session->describe(operands->a),
         b = session->describe(operands->b, transposes_b), c = describe_c()](auto function, auto last) {
          check(function(session->handle(), CUSPARSE_OPERATION_NON_TRANSPOSE, op_b, alpha.data(), a, b,
                         beta.data(), c, compute, CUSPARSE_SDDMM_ALG_DEFAULT, last));
        };
    std::size_t bytes = 0;
    invoke(cusparseSDDMM_bufferSize, &bytes);
    void* buffer = session->allocate(bytes);
    peers.push_back({transposes_b ? "cusparseSDDMM, B transposed" : "cusparseSDDMM",
                     [=] { invoke(cusparseSDDMM_preprocess, buffer); },
                     [=] { invoke(cusparseSDDMM, buffer); }});
  }
  return peers;
}

}  // namespace kiln::bench
