// The ways in which cuSPARSE can do a bsrsm, each with A converted to suit it.
#include "tuner/workloads/bsrsm.hpp"

#include <fmt/format.h>

#include "tuner/bench/cuda/session.hpp"

namespace kiln::bench {
namespace {

constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

int size(std::int64_t value) { return static_cast<int>(value); }

class Peers {
 public:
  Peers(Executor& executor, const tuner::BsrsmOperands& operands)
      : session_(std::make_shared<Session>(executor)), operands_(operands) {}

  std::vector<Peer> all() && {
    if (a_.index_type != kiln_indextype_i32 || a_.blocks * dim_ * dim_ > INT32_MAX ||
        x_.rows * x_.columns == 0)
      return {};
    // The block routines refuse blocks of one value, which are CSR.
    if (dim_ > 1)
      for (const kiln_direction direction : {kiln_direction_row, kiln_direction_column})
        add_on_bsr(direction);
    add_on_csr();
    return std::move(peers_);
  }

 private:
  struct Blocks {
    std::string name;
    cusparseDirection_t direction;
    void* values;
    cusparseMatDescr_t descriptor;
    cusparseSolvePolicy_t policy;
  };

#define KILN_ROUTINES(name) name##_bufferSize, name##_analysis, name##_solve

  void add_on_bsr(kiln_direction direction) {
    std::vector<std::byte> moved = values_;
    if (direction != a_.direction)
      for (std::int64_t block = 0; block < a_.blocks; ++block)
        for (std::int64_t at = 0; at < dim_ * dim_; ++at)
          std::ranges::copy(element(block, at / dim_, at % dim_),
                            moved.begin() + operands_.place_in_a(block, at % dim_, at / dim_) * type_.bytes);
    void* values = session_->upload(moved);
    cusparseMatDescr_t descriptor = session_->make(cusparseDestroyMatDescr, cusparseCreateMatDescr);
    check(cusparseSetMatFillMode(descriptor, fill_));
    check(cusparseSetMatDiagType(descriptor, diagonal_));
    for (const cusparseSolvePolicy_t policy :
         {CUSPARSE_SOLVE_POLICY_NO_LEVEL, CUSPARSE_SOLVE_POLICY_USE_LEVEL}) {
      const Blocks blocks{
          fmt::format("blocks by {}, {} levels", direction == kiln_direction_row ? "row" : "column",
                      policy == CUSPARSE_SOLVE_POLICY_USE_LEVEL ? "with" : "without"),
          static_cast<cusparseDirection_t>(direction), values, descriptor, policy};
      if (type_.datatype == kiln_datatype_f32_r)
        add_typed<float>(blocks, KILN_ROUTINES(cusparseSbsrsm2), KILN_ROUTINES(cusparseSbsrsv2));
      if (type_.datatype == kiln_datatype_f64_r)
        add_typed<double>(blocks, KILN_ROUTINES(cusparseDbsrsm2), KILN_ROUTINES(cusparseDbsrsv2));
      if (type_.datatype == kiln_datatype_f32_c)
        add_typed<cuComplex>(blocks, KILN_ROUTINES(cusparseCbsrsm2), KILN_ROUTINES(cusparseCbsrsv2));
      if (type_.datatype == kiln_datatype_f64_c)
        add_typed<cuDoubleComplex>(blocks, KILN_ROUTINES(cusparseZbsrsm2), KILN_ROUTINES(cusparseZbsrsv2));
    }
  }

  template <class T>
  void add_typed(const Blocks& blocks, auto sm_size, auto sm_analysis, auto sm_solve, auto sv_size,
                 auto sv_analysis, auto sv_solve) {
    const auto* b = static_cast<const T*>(operands_.b.values);
    auto* x = static_cast<T*>(const_cast<void*>(x_.values));
    const auto start = std::tuple(session_->handle(), blocks.direction, operation_);
    const auto matrix =
        std::tuple(blocks.descriptor, static_cast<T*>(blocks.values), static_cast<const int*>(a_.row_offsets),
                   static_cast<const int*>(a_.column_indices), size(dim_));
    // The two families take the same arguments, but for their sizes and their dense operands.
    const auto peer = [&](const std::string& name, auto buffer_size, auto analysis, auto solve, auto sizes,
                          auto* info, auto dense) {
      const auto head = std::tuple_cat(start, sizes);
      const auto analysed = std::tuple_cat(matrix, std::tuple(info));
      int buffer_bytes = 0;
      check(std::apply(buffer_size, std::tuple_cat(head, analysed, std::tuple(&buffer_bytes))));
      const auto tail = std::tuple(blocks.policy, session_->allocate(static_cast<std::size_t>(buffer_bytes)));
      return Peer{name + ", " + blocks.name,
                  [=] { check(std::apply(analysis, std::tuple_cat(head, analysed, tail))); },
                  [=, session = session_, alpha = scalar_of<T>(alpha_)] {
                    check(std::apply(solve, std::tuple_cat(head, std::tuple(&alpha), analysed, dense, tail)));
                  }};
    };
    add_if_supported(peers_, [&] {
      const int stride = size(x_.leading_dimension);
      Peer added = peer("cusparse?bsrsm2", sm_size, sm_analysis, sm_solve,
                        std::tuple(x_.order == kiln_order_row ? CUSPARSE_OPERATION_TRANSPOSE : plain,
                                   size(a_.block_rows), size(x_.columns), size(a_.blocks)),
                        session_->make(cusparseDestroyBsrsm2Info, cusparseCreateBsrsm2Info),
                        std::tuple(b, stride, x, stride));
      // Without levels its analysis only looks for the diagonal.
      added.sets_analysis_bar = blocks.policy == CUSPARSE_SOLVE_POLICY_USE_LEVEL;
      return added;
    });
    if (x_.columns > 1) return;
    add_if_supported(peers_, [&] {
      return peer("cusparse?bsrsv2", sv_size, sv_analysis, sv_solve,
                  std::tuple(size(a_.block_rows), size(a_.blocks)),
                  session_->make(cusparseDestroyBsrsv2Info, cusparseCreateBsrsv2Info), std::tuple(b, x));
    });
  }

  /// Of the triangle alone, which spares the routines the other.
  std::function<cusparseSpMatDescr_t()> expand_to_csr() {
    const std::vector<std::int64_t> offsets = operands_.pattern->row_offsets();
    tuner::Pattern expanded{"", x_.rows, x_.rows};
    std::vector<std::byte> values;
    for (std::int64_t row = 0; row < x_.rows; ++row) {
      for (std::int64_t block = offsets.begin()[row / dim_]; block < offsets.begin()[row / dim_ + 1];
           ++block) {
        for (std::int64_t k = 0; k < dim_; ++k) {
          const std::int64_t column = operands_.pattern->entries.begin()[block].column * dim_ + k;
          if (!operands_.is_in_triangle(row, column)) continue;
          expanded.entries.push_back({size(row), size(column)});
          const std::span bytes = element(block, row % dim_, k);
          values.append_range(bytes);
        }
      }
    }
    return [this, describe = session_->csr_describer(expanded, session_->upload(values), type_)] {
      cusparseSpMatDescr_t matrix = describe();
      check(cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_FILL_MODE, &fill_, sizeof(fill_)));
      check(cusparseSpMatSetAttribute(matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal_, sizeof(diagonal_)));
      return matrix;
    };
  }

  void add_on_csr() {
    const auto describe = expand_to_csr();
    const auto add = [&](const std::string& name, auto buffer_size, auto analysis, auto solve,
                         auto operations, auto b, auto x, auto algorithm, auto* plan) {
      const auto with_operands = [=, session = session_, alpha = alpha_, a = describe(),
                                  type = cuda_type(type_)](auto function, auto... last) {
        check(std::apply(function,
                         std::tuple_cat(std::tuple(session->handle()), operations,
                                        std::tuple(alpha.data(), a, b, x, type, algorithm, plan, last...))));
      };
      add_if_supported(peers_, [&] {
        std::size_t buffer_bytes = 0;
        with_operands(buffer_size, &buffer_bytes);
        return Peer{name, [=, buffer = session_->allocate(buffer_bytes)] { with_operands(analysis, buffer); },
                    [=] { with_operands(solve); }};
      });
    };
    add("cusparseSpSM on CSR", KILN_ROUTINES(cusparseSpSM), std::tuple(operation_, plain),
        session_->describe(operands_.b), session_->describe(x_), CUSPARSE_SPSM_ALG_DEFAULT,
        session_->make(cusparseSpSM_destroyDescr, cusparseSpSM_createDescr));
    if (x_.columns > 1) return;
    add("cusparseSpSV on CSR", KILN_ROUTINES(cusparseSpSV), std::tuple(operation_),
        session_->describe_vector(operands_.b), session_->describe_vector(x_), CUSPARSE_SPSV_ALG_DEFAULT,
        session_->make(cusparseSpSV_destroyDescr, cusparseSpSV_createDescr));
  }

  std::span<const std::byte> element(std::int64_t block, std::int64_t row, std::int64_t column) const {
    return {values_.begin() + operands_.place_in_a(block, row, column) * type_.bytes,
            static_cast<std::size_t>(type_.bytes)};
  }

  std::shared_ptr<Session> session_;
  const tuner::BsrsmOperands& operands_;
  const untyped::Bsr& a_ = operands_.a;
  const untyped::Dense& x_ = operands_.x;
  const std::int64_t dim_ = a_.block_dim;
  const ElementType& type_ = element_type(a_.type);
  /// It refuses to conjugate real numbers.
  const cusparseOperation_t operation_ = static_cast<cusparseOperation_t>(
      std::min<int>(operands_.operation - kiln_operation_none, element_type(x_.type).is_complex ? 2 : 1));
  cusparseFillMode_t fill_ = static_cast<cusparseFillMode_t>(operands_.fill);
  cusparseDiagType_t diagonal_ = static_cast<cusparseDiagType_t>(operands_.diagonal);
  const tuner::ScalarBytes alpha_ = tuner::scalar_bytes(type_, tuner::BsrsmOperands::alpha);
  const std::vector<std::byte> values_ =
      session_->download(a_.values, static_cast<std::size_t>(a_.blocks * dim_ * dim_ * type_.bytes));
  std::vector<Peer> peers_;
};

}  // namespace

std::vector<Peer> bsrsm_peers(const Rig& rig) {
  const tuner::BsrsmOperands* operands = tuner::bsrsm_operands(rig.workload());
  return operands ? Peers(rig.executor(), *operands).all() : std::vector<Peer>();
}

}  // namespace kiln::bench
