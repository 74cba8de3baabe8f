#include "runtime/ops/bsrmm.hpp"

#include "runtime/ops/bsrmm_default.hpp"
#include "runtime/ops/bsrmm_launch.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/immortal.hpp"

namespace kiln::ops::bsrmm {
namespace {

class Bsrmm final : public Operation {
 public:
  Bsrmm()
      : Operation("bsrmm",
                  {{"type", 6, element_type_names()},
                   {"index", 0.5, {"i32", "i64"}},
                   Trait::exact("block", 24, largest_block),
                   {"a", 4, {"row", "column"}},
                   {"b", 12, {"row", "column"}},
                   {"c", 2, {"row", "column"}},
                   Trait::bucketed("align", 2, alignments),
                   Trait::bucketed("n", 2, n_buckets),
                   Trait::bucketed("rows", 0.5, row_buckets),
                   Trait::bucketed("row_length", 1, row_length_buckets),
                   {"reuse", 1, {"low", "high"}}},
                  bsrmm::tunables()) {}

  bool allows(const Problem& problem, const Architecture& architecture, const Config& config) const override {
    return Tiling::is_legal(problem, knobs_of<Knobs>(config), architecture);
  }

  bool rules_out(const Problem& problem, const Architecture& architecture,
                 const Config& config) const override {
    return knobs_of<Knobs>(config).clash(problem, architecture);
  }

  Config default_config(const Problem& problem, const Architecture& architecture) const override {
    return config_of(default_knobs(problem, architecture));
  }

  std::vector<KernelSource> kernels(const Problem& problem, const Architecture& architecture,
                                    const Config& config) const override {
    return Tiling(problem, knobs_of<Knobs>(config), architecture).kernels();
  }

  /// Other types, blocks and layouts want other algorithms.
  double reach() const override { return 3; }

  std::vector<Problem> standard_grid() const override {
    std::vector<Problem> grid;
    const auto add = [&](kiln_datatype datatype, std::int64_t dim, std::int64_t n, kiln_order order) {
      const ElementType& type = element_type(datatype);
      const std::int64_t block_rows = std::int64_t{1 << 20} / (dim * dim);
      const untyped::Bsr a{block_rows,
                           block_rows,
                           24 * block_rows,
                           dim,
                           nullptr,
                           nullptr,
                           nullptr,
                           datatype,
                           kiln_indextype_i32,
                           kiln_direction_row,
                           kiln_index_base_zero};
      const untyped::Dense dense = packed(block_rows * dim, n, nullptr, type, order);
      grid.push_back(problem_of({kiln_operation_none, {}, a, dense, {}, dense}));
    };
    for (const kiln_datatype type : {kiln_datatype_f64_r, kiln_datatype_f32_r})
      for (const std::int64_t dim : {3, 4, 2, 8, 16, 32})
        for (const std::int64_t n : {32, 4, 1}) add(type, dim, n, kiln_order_column);
    for (const kiln_datatype type : {kiln_datatype_f16_r, kiln_datatype_bf16_r})
      for (const std::int64_t dim : {32, 16, 64}) add(type, dim, 512, kiln_order_row);
    for (const kiln_datatype type : {kiln_datatype_f64_c, kiln_datatype_f32_c})
      for (const std::int64_t n : {32, 4}) add(type, 4, n, kiln_order_column);
    return grid;
  }
};

Operand b_of(const untyped::Bsrmm& call) { return {call.b, call.op_b}; }
Operand c_of(const untyped::Bsrmm& call) { return {call.c, kiln_operation_none}; }

/// The widest access, in bytes, that suits all three arrays.
std::int64_t alignment_of(const untyped::Bsrmm& call, const ElementType& type) {
  const auto bytes = [&](std::int64_t elements) {
    return static_cast<std::uint64_t>(elements) * static_cast<std::uint64_t>(type.bytes);
  };
  const auto offsets = [&](const untyped::Dense& matrix, const Operand& operand) {
    const auto address = reinterpret_cast<std::uintptr_t>(matrix.values);
    if (operand.order == kiln_order_row) return address | bytes(matrix.leading_dimension | operand.columns);
    return address | (operand.columns > 1 ? bytes(matrix.leading_dimension) : 0);
  };
  const Operand b = b_of(call);
  const Operand c = c_of(call);
  // With no row-major operand every access lies within a block, and more alignment would only name another
  // problem.
  const bool is_within_blocks = b.order == kiln_order_column && c.order == kiln_order_column;
  const std::uint64_t all = widest_access | reinterpret_cast<std::uintptr_t>(call.a.values) |
                            offsets(call.b, b) | offsets(call.c, c) |
                            (is_within_blocks ? bytes(call.a.block_dim) : 0);
  return std::max(1 << std::countr_zero(all), type.alignment());
}

void check_shapes(const untyped::Bsrmm& call) {
  check_operation(call.op_b, "op_b");
  check_bsr_shape(call.a, "A");
  check_dense_shape(call.b, "B");
  check_dense_shape(call.c, "C");
  if (call.b.type != call.a.type || call.c.type != call.a.type)
    fail(kiln_status_not_implemented, "A is {}, B is {} and C is {}, but all must have one type",
         element_type(call.a.type).name, element_type(call.b.type).name, element_type(call.c.type).name);
  const std::int64_t m = call.a.block_rows * call.a.block_dim;
  const std::int64_t k = call.a.block_columns * call.a.block_dim;
  const Operand b = b_of(call);
  if (b.rows != k || call.c.rows != m || call.c.columns != b.columns)
    fail(kiln_status_invalid_size, "A is {} x {} and op(B) is {} x {}, which do not multiply to C's {} x {}",
         m, k, b.rows, b.columns, call.c.rows, call.c.columns);
}

}  // namespace

const Operation& operation() {
  static const auto& declared = immortal<Bsrmm>();
  return declared;
}

Problem problem_of(const untyped::Bsrmm& call) {
  const untyped::Bsr& a = call.a;
  const ElementType& type = element_type(a.type);
  // Either direction describes a block of one value.
  const bool by_rows = a.direction == kiln_direction_row || a.block_dim == 1;
  return {&operation(),
          {type.position(), a.index_type == kiln_indextype_i64 ? 1 : 0, a.block_dim,
           by_rows ? kiln_order_row : kiln_order_column, b_of(call).order, c_of(call).order,
           alignment_of(call, type), n_buckets.of(call.c.columns), row_buckets.of(a.block_rows),
           row_length_buckets.of(a.blocks / std::max<std::int64_t>(a.block_rows, 1)),
           a.blocks / least_reuse >= a.block_columns ? 1 : 0}};
}

void run(Executor& executor, const untyped::Bsrmm& call) {
  if (launch_again(executor, call)) return;
  check_shapes(call);
  const untyped::Bsr& a = call.a;
  const std::int64_t n = call.c.columns;
  if (a.block_rows == 0 || n == 0) return;
  check_bsr_arrays(a, "A");
  check_dense_values(call.b, "B");
  check_dense_values(call.c, "C");
  const ElementType& compute = element_type(a.type).compute();
  const ScalarArgument alpha = scalar_argument(call.alpha, compute, "alpha");
  const ScalarArgument beta = scalar_argument(call.beta, compute, "beta");
  const Variant& variant = executor.variant(problem_of(call), [&] {
    return fmt::format("rows={} columns={} blocks={} n={}", a.block_rows, a.block_columns, a.blocks, n);
  });
  launch(executor, variant, call, alpha, beta);
}

}  // namespace kiln::ops::bsrmm
