// The ways in which cuSPARSE and cuBLAS can do a bsrmm, each with A converted to suit it.
#include "tuner/workloads/bsrmm.hpp"

#include <cstring>

#include "tuner/bench/cuda/session.hpp"

namespace kiln::bench {
namespace {

constexpr cusparseOperation_t plain = CUSPARSE_OPERATION_NON_TRANSPOSE;
constexpr std::int64_t most_padded_values = 1 << 30;
/// cuBLAS may round the parts of a split sum to 16 bits.
constexpr double split_sum_slack = 1000;

struct Position {
  std::int64_t block_row;
  std::int64_t block;
  /// Within the block.
  std::int64_t row;
  std::int64_t column;
};

class Peers {
 public:
  Peers(Executor& executor, const tuner::BsrmmOperands& operands)
      : session_(std::make_shared<Session>(executor)), operands_(operands) {}

  std::vector<Peer> all() && {
    const bool fits = std::max({a_.blocks * dim_ * dim_, b_.rows, c_.rows}) <= INT32_MAX;
    if (a_.index_type != kiln_indextype_i32 || a_.blocks == 0 || c_.columns == 0 || !fits) return {};
    if (b_.order == kiln_order_column && c_.columns > 1 && !type_.is_16_bit()) add_transposed_b();
    for (const kiln_direction direction : {kiln_direction_row, kiln_direction_column}) add_on_bsr(direction);
    if (type_.is_16_bit()) {
      add_on_blocked_ell();
      for (const kiln_order order : {kiln_order_row, kiln_order_column}) add_on_dense(order);
    } else {
      add_on_csr();
    }
    return std::move(peers_);
  }

 private:
  /// B as a routine gets it, after a step that is timed with the routine.
  struct GivenB {
    std::string prefix;
    untyped::Dense matrix;
    std::function<void()> prepare;
  };

  void add(const std::function<Peer()>& set_up) { add_if_supported(peers_, set_up); }

  void add_for_each_b(const std::function<Peer(const untyped::Dense&)>& set_up) {
    for (const GivenB& b : given_bs_) {
      add([&] {
        const Peer peer = set_up(b.matrix);
        return Peer{b.prefix + peer.name, peer.analyse, [prepare = b.prepare, call = peer.call] {
                      prepare();
                      call();
                    }};
      });
    }
  }

  /// Calls `action` with a zero of the vendor's type, and that type's bsrmm and bsrmv.
  void with_typed_routines(auto action) const {
    if (type_.datatype == kiln_datatype_f32_r) action(float{}, cusparseSbsrmm, cusparseSbsrmv);
    if (type_.datatype == kiln_datatype_f64_r) action(double{}, cusparseDbsrmm, cusparseDbsrmv);
    if (type_.datatype == kiln_datatype_f32_c) action(cuComplex{}, cusparseCbsrmm, cusparseCbsrmv);
    if (type_.datatype == kiln_datatype_f64_c) action(cuDoubleComplex{}, cusparseZbsrmm, cusparseZbsrmv);
  }

  void add_transposed_b() {
    const auto [by_rows, transpose] = session_->in_other_order(b_);
    given_bs_.push_back({"geam, then ", by_rows, transpose});
  }

  /// A's values on the device, each at `place_of(position)`, with zeros between. They are visited in CSR's
  /// order.
  void* rearranged(std::int64_t count, auto place_of) {
    std::vector<std::byte> moved(bytes(count));
    tuner::with_host_type(type_, [&]<class T>(T /*zero*/) {
      for (std::int64_t block_row = 0; block_row < a_.block_rows; ++block_row)
        for (std::int64_t row = 0; row < dim_; ++row)
          for (std::int64_t block = first_block(block_row); block < first_block(block_row + 1); ++block)
            for (std::int64_t column = 0; column < dim_; ++column)
              std::memcpy(&moved[bytes(place_of(Position{block_row, block, row, column}))],
                          &values_[bytes(operands_.place_in_a(block, row, column))], sizeof(T));
    });
    return session_->upload(moved);
  }

  void add_on_bsr(kiln_direction direction) {
    void* values = rearranged(a_.blocks * dim_ * dim_, [&](const Position& at) {
      return at.block * dim_ * dim_ +
             (direction == kiln_direction_row ? at.row * dim_ + at.column : at.column * dim_ + at.row);
    });
    const std::string blocks = direction == kiln_direction_row ? "blocks by row" : "blocks by column";
    const auto describe = [&] {
      return session_->make(cusparseDestroySpMat, cusparseCreateBsr, a_.block_rows, a_.block_columns,
                            a_.blocks, dim_, dim_, const_cast<void*>(a_.row_offsets),
                            const_cast<void*>(a_.column_indices), values, CUSPARSE_INDEX_32I,
                            CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO, cuda_type(type_),
                            direction == kiln_direction_row ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
    };
    // These routines refuse blocks of one value, which are CSR, and SpMM refuses blocks by column.
    if (dim_ == 1) return;
    if (direction == kiln_direction_row)
      add_for_each_b(
          [&](const untyped::Dense& b) { return spmm("BSR", describe(), b, CUSPARSE_SPMM_BSR_ALG1); });
    if (c_.columns == 1 && !type_.is_16_bit())
      add([&] { return spmv("BSR, " + blocks, describe(), CUSPARSE_SPMV_BSR_ALG1); });
    with_typed_routines([&]<class T>(T /*zero*/, auto bsrmm, auto bsrmv) {
      add_typed(blocks, static_cast<cusparseDirection_t>(direction), static_cast<const T*>(values), bsrmm,
                bsrmv);
    });
  }

  template <class T>
  void add_typed(const std::string& blocks, cusparseDirection_t direction, const T* values, auto bsrmm,
                 auto bsrmv) {
    const auto multiply = [=, session = session_, a = a_, c = c_, alpha = scalar_of<T>(alpha_),
                           beta = scalar_of<T>(beta_),
                           descriptor = session_->make(cusparseDestroyMatDescr, cusparseCreateMatDescr)](
                              const untyped::Dense& b, bool as_vector) {
      const auto size = [](std::int64_t value) { return static_cast<int>(value); };
      const auto* offsets = static_cast<const int*>(a.row_offsets);
      const auto* columns = static_cast<const int*>(a.column_indices);
      const auto* x = static_cast<const T*>(b.values);
      auto* y = static_cast<T*>(const_cast<void*>(c.values));
      check(as_vector ? bsrmv(session->handle(), direction, plain, size(a.block_rows), size(a.block_columns),
                              size(a.blocks), &alpha, descriptor, values, offsets, columns, size(a.block_dim),
                              x, &beta, y)
                      : bsrmm(session->handle(), direction, plain,
                              b.order == kiln_order_row ? CUSPARSE_OPERATION_TRANSPOSE : plain,
                              size(a.block_rows), size(c.columns), size(a.block_columns), size(a.blocks),
                              &alpha, descriptor, values, offsets, columns, size(a.block_dim), x,
                              size(b.leading_dimension), &beta, y, size(c.leading_dimension)));
    };
    if (c_.order == kiln_order_column)
      add_for_each_b([&](const untyped::Dense& b) {
        return Peer{"cusparse?bsrmm, " + blocks, [] {}, [=] { multiply(b, false); }};
      });
    if (c_.columns == 1)
      add([&] { return Peer{"cusparse?bsrmv, " + blocks, [] {}, [=, b = b_] { multiply(b, true); }}; });
  }

  void add_on_csr() {
    tuner::Pattern expanded{"", c_.rows, b_.rows};
    expanded.entries.reserve(static_cast<std::size_t>(a_.blocks * dim_ * dim_));
    void* values = rearranged(a_.blocks * dim_ * dim_, [&](const Position& at) {
      expanded.entries.push_back(
          {static_cast<std::int32_t>(row_of(at)), static_cast<std::int32_t>(column_of(at))});
      return std::ssize(expanded.entries) - 1;
    });
    // Preprocessing belongs to a descriptor, so each algorithm has its own.
    const auto describe = session_->csr_describer(expanded, values, type_);
    add_for_each_b([&](const untyped::Dense& b) {
      return spmm("CSR, algorithm 1", describe(), b, CUSPARSE_SPMM_CSR_ALG1);
    });
    add_for_each_b([&](const untyped::Dense& b) {
      return spmm("CSR, algorithm 2", describe(), b, CUSPARSE_SPMM_CSR_ALG2);
    });
    add_for_each_b([&](const untyped::Dense& b) {
      return spmm("CSR, algorithm 3", describe(), b, CUSPARSE_SPMM_CSR_ALG3);
    });
    if (c_.columns > 1) return;
    add([&] { return spmv("CSR, algorithm 1", describe(), CUSPARSE_SPMV_CSR_ALG1); });
    add([&] { return spmv("CSR, algorithm 2", describe(), CUSPARSE_SPMV_CSR_ALG2); });
  }

  void add_on_blocked_ell() {
    std::int64_t width = 0;
    for (std::int64_t row = 0; row < a_.block_rows; ++row)
      width = std::max(width, first_block(row + 1) - first_block(row));
    if (c_.rows * width * dim_ > most_padded_values || width > a_.block_columns ||
        !std::has_single_bit(static_cast<unsigned>(dim_)))
      return;
    std::vector<std::int32_t> columns(static_cast<std::size_t>(a_.block_rows * width), -1);
    void* values = rearranged(c_.rows * width * dim_, [&](const Position& at) {
      const std::int64_t slot = at.block - first_block(at.block_row);
      columns[static_cast<std::size_t>(at.block_row * width + slot)] =
          static_cast<std::int32_t>(column_of(at) / dim_);
      return (row_of(at) * width + slot) * dim_ + at.column;
    });
    add([&] {
      return spmm("Blocked-ELL",
                  session_->make(cusparseDestroySpMat, cusparseCreateBlockedEll, c_.rows, b_.rows, dim_,
                                 width * dim_, session_->upload(columns), values, CUSPARSE_INDEX_32I,
                                 CUSPARSE_INDEX_BASE_ZERO, cuda_type(type_)),
                  b_, CUSPARSE_SPMM_BLOCKED_ELL_ALG1);
    });
  }

  void add_on_dense(kiln_order order) {
    const bool has_repeats =
        std::ranges::adjacent_find(operands_.pattern->entries) != operands_.pattern->entries.end();
    if (c_.rows * b_.rows > most_padded_values || has_repeats) return;
    const void* values = rearranged(c_.rows * b_.rows, [&](const Position& at) {
      return order == kiln_order_row ? row_of(at) * b_.rows + column_of(at)
                                     : column_of(at) * c_.rows + row_of(at);
    });
    // To cuBLAS a row-major C is its transpose, which is the product of the others' in reverse.
    const untyped::Dense a = packed(c_.rows, b_.rows, values, type_, order);
    const bool is_reversed = c_.order == kiln_order_row;
    const auto call = [session = session_, is_reversed, left = is_reversed ? b_ : a,
                       right = is_reversed ? a : b_, c = c_, k = b_.rows, type = cuda_type(type_),
                       alpha = alpha_, beta = beta_] {
      const auto op = [&](const untyped::Dense& matrix) {
        return matrix.order == c.order ? CUBLAS_OP_N : CUBLAS_OP_T;
      };
      check(cublasGemmEx_64(session->blas(), op(left), op(right), is_reversed ? c.columns : c.rows,
                            is_reversed ? c.rows : c.columns, k, alpha.data(), left.values, type,
                            left.leading_dimension, right.values, type, right.leading_dimension, beta.data(),
                            const_cast<void*>(c.values), type, c.leading_dimension, CUBLAS_COMPUTE_32F,
                            CUBLAS_GEMM_DEFAULT));
    };
    peers_.push_back({order == kiln_order_row ? "cublasGemmEx, A by rows" : "cublasGemmEx, A by columns",
                      [] {}, call, false, split_sum_slack});
  }

  Peer generic(const std::string& name, auto buffer_size, auto preprocess, auto multiply,
               const auto& with_operands) {
    std::size_t buffer_bytes = 0;
    check(with_operands(buffer_size, &buffer_bytes));
    void* buffer = session_->allocate(buffer_bytes);
    // Some formats have no preprocessing, and say so by a status.
    const auto analyse = [=] {
      const cusparseStatus_t status = with_operands(preprocess, buffer);
      if (status != CUSPARSE_STATUS_NOT_SUPPORTED) check(status);
    };
    return {name, analyse, [=] { check(with_operands(multiply, buffer)); }};
  }

  Peer spmm(const std::string& format, cusparseSpMatDescr_t a, const untyped::Dense& given_b,
            cusparseSpMMAlg_t algorithm) {
    return generic(
        "cusparseSpMM on " + format, cusparseSpMM_bufferSize, cusparseSpMM_preprocess, cusparseSpMM,
        [=, session = session_, b = session_->describe(given_b), c = session_->describe(c_), alpha = alpha_,
         beta = beta_, compute = cuda_type(type_.compute())](auto function, auto last) {
          return function(session->handle(), plain, plain, alpha.data(), a, b, beta.data(), c, compute,
                          algorithm, last);
        });
  }

  Peer spmv(const std::string& format, cusparseSpMatDescr_t a, cusparseSpMVAlg_t algorithm) {
    return generic(
        "cusparseSpMV on " + format, cusparseSpMV_bufferSize, cusparseSpMV_preprocess, cusparseSpMV,
        [=, session = session_, x = session_->describe_vector(b_), y = session_->describe_vector(c_),
         alpha = alpha_, beta = beta_, compute = cuda_type(type_)](auto function, auto last) {
          return function(session->handle(), plain, alpha.data(), a, x, beta.data(), y, compute, algorithm,
                          last);
        });
  }

  std::size_t bytes(std::int64_t count) const { return static_cast<std::size_t>(count * type_.bytes); }
  std::int64_t first_block(std::int64_t block_row) const {
    return offsets_[static_cast<std::size_t>(block_row)];
  }
  std::int64_t row_of(const Position& at) const { return at.block_row * dim_ + at.row; }
  std::int64_t column_of(const Position& at) const {
    return operands_.pattern->entries[static_cast<std::size_t>(at.block)].column * dim_ + at.column;
  }

  std::shared_ptr<Session> session_;
  const tuner::BsrmmOperands& operands_;
  const untyped::Bsr& a_ = operands_.a;
  const untyped::Dense& b_ = operands_.b;
  const untyped::Dense& c_ = operands_.c;
  const std::int64_t dim_ = a_.block_dim;
  const ElementType& type_ = element_type(a_.type);
  const tuner::ScalarBytes alpha_ = tuner::scalar_bytes(type_, tuner::BsrmmOperands::alpha);
  const tuner::ScalarBytes beta_ = tuner::scalar_bytes(type_, operands_.beta);
  const std::vector<std::int64_t> offsets_ = operands_.pattern->row_offsets();
  const std::vector<std::byte> values_ = session_->download(a_.values, bytes(a_.blocks * dim_ * dim_));
  std::vector<GivenB> given_bs_{{"", b_, [] {}}};
  std::vector<Peer> peers_;
};

}  // namespace

std::vector<Peer> bsrmm_peers(const Rig& rig) {
  const tuner::BsrmmOperands* operands = tuner::bsrmm_operands(rig.workload());
  return operands ? Peers(rig.executor(), *operands).all() : std::vector<Peer>();
}

}  // namespace kiln::bench
