#include "tuner/workloads/sddmm.hpp"

#include <fmt/format.h>

#include "tuner/bench/cuda/session.hpp"

namespace kiln::bench {
namespace {

/// The operand as it is and, if k is strided, after a geam that is timed with the product.
std::vector<Session::Reordered> forms_of(const untyped::Dense& matrix, kiln_order along_k, Session& session) {
  std::vector<Session::Reordered> forms{{matrix, {}}};
  if (matrix.order != along_k && !element_type(matrix.type).is_16_bit())
    forms.push_back(session.in_other_order(matrix));
  return forms;
}

}  // namespace

std::vector<Peer> sddmm_peers(const Rig& rig) {
  const tuner::SddmmOperands* operands = tuner::sddmm_operands(rig.workload());
  // The peer takes one CSR matrix, and its output can be checked only if C's values are in that order.
  if (!operands || operands->c.batches > 1 || operands->c.format == kiln_format_ell ||
      !std::ranges::is_sorted(operands->pattern->entries, {}, &tuner::Entry::row))
    return {};
  const ElementType& type = element_type(operands->c.type);
  const auto session = std::make_shared<Session>(rig.executor());
  const auto describe_c = session->csr_describer(*operands->pattern, operands->c.values, type);
  const auto peer_for = [&](const Session::Reordered& a, const Session::Reordered& b, bool transposes_b) {
    const auto invoke =
        [session, compute = cuda_type(type.compute()),
         op_b = transposes_b ? CUSPARSE_OPERATION_TRANSPOSE : CUSPARSE_OPERATION_NON_TRANSPOSE,
         alpha = tuner::scalar_bytes(type, tuner::SddmmOperands::alpha),
         beta = tuner::scalar_bytes(type, operands->beta), left = session->describe(a.matrix),
         right = session->describe(b.matrix, transposes_b), c = describe_c()](auto function, auto last) {
          check(function(session->handle(), CUSPARSE_OPERATION_NON_TRANSPOSE, op_b, alpha.data(), left, right,
                         beta.data(), c, compute, CUSPARSE_SDDMM_ALG_DEFAULT, last));
        };
    std::size_t bytes = 0;
    invoke(cusparseSDDMM_bufferSize, &bytes);
    void* buffer = session->allocate(bytes);
    return Peer{fmt::format("{}{}cusparseSDDMM{}", a.fill ? "geam of A, " : "", b.fill ? "geam of B, " : "",
                            transposes_b ? ", B transposed" : ""),
                [=] { invoke(cusparseSDDMM_preprocess, buffer); },
                [=] {
                  if (a.fill) a.fill();
                  if (b.fill) b.fill();
                  invoke(cusparseSDDMM, buffer);
                }};
  };
  std::vector<Peer> peers;
  const std::vector bs = forms_of(operands->b, kiln_order_column, *session);
  for (const Session::Reordered& a : forms_of(operands->a, kiln_order_row, *session))
    for (const Session::Reordered& b : bs)
      for (const bool transposes_b : {false, true})
        add_if_supported(peers, [&] { return peer_for(a, b, transposes_b); });
  return peers;
}

}  // namespace kiln::bench
