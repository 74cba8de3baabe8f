#include "runtime/ops/bsrsm.hpp"

#include "runtime/ops/bsrsm_default.hpp"
#include "runtime/ops/bsrsm_launch.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/immortal.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrsm {
namespace {

/// With these, positions, tiles and rows all count in 32 bits.
constexpr std::int64_t most_block_rows = 1 << 30;
constexpr std::int64_t most_rows_and_blocks = INT32_MAX;

class Bsrsm final : public Operation {
 public:
  Bsrsm()
      : Operation("bsrsm",
                  {{"type", 4, element_type_names(compute_type_count)},
                   Trait::exact("block", 24, largest_block),
                   {"triangle", 0.25, {"lower", "upper"}},
                   {"a", 0.25, {"row", "column"}},
                   {"x", 0.5, {"row", "column"}},
                   Trait::bucketed("align", 0.5, alignments),
                   Trait::bucketed("n", 2, n_buckets),
                   Trait::bucketed("rows", 0.25, row_buckets),
                   Trait::bucketed("levels", 0.25, level_buckets),
                   Trait::bucketed("width", 1, width_buckets),
                   Trait::bucketed("row_length", 1, length_buckets),
                   Trait::bucketed("longest_row", 1, length_buckets)},
                  bsrsm::tunables()) {}

  bool allows(const Problem& problem, const Architecture& architecture, const Config& config) const override {
    return Tiling(problem, knobs_of<Knobs>(config), architecture).is_legal();
  }

  bool rules_out(const Problem& problem, const Architecture& architecture,
                 const Config& config) const override {
    return Tiling(problem, knobs_of<Knobs>(config), architecture).is_too_large();
  }

  Config default_config(const Problem& problem, const Architecture& architecture) const override {
    return config_of(default_knobs(problem, architecture));
  }

  std::vector<KernelSource> kernels(const Problem& problem, const Architecture& architecture,
                                    const Config& config) const override {
    return Tiling(problem, knobs_of<Knobs>(config), architecture).kernels();
  }

  std::vector<KernelSource> analysis_kernels(const Problem& /*problem*/) const override {
    return {instantiate("bsrsm/tables.hip", "bsrsm_tables", "bsrsm_kernels::Tables")};
  }

  /// Other types, blocks and levels want other teams.
  double reach() const override { return 3; }

  /// The two factors of a mesh of 2^18 unknowns.
  std::vector<Problem> standard_grid() const override {
    std::vector<Problem> grid;
    const auto add = [&](kiln_datatype datatype, std::int64_t dim, std::int64_t n, kiln_fill_mode fill) {
      const ElementType& type = element_type(datatype);
      const std::int64_t rows = (1 << 18) / dim;
      const untyped::Triangle a{{rows, rows, 7 * rows, dim, nullptr, nullptr, nullptr, datatype,
                                 kiln_indextype_i32, kiln_direction_row, kiln_index_base_zero},
                                fill,
                                kiln_diag_type_non_unit,
                                kiln_operation_none};
      const untyped::Dense x = packed(rows * dim, n, nullptr, type, kiln_order_column);
      grid.push_back(
          problem_of({a, {}, kiln_operation_none, x, kiln_operation_none, x}, {128, 3 * rows, 3, 0, rows}));
    };
    for (const kiln_datatype type : {kiln_datatype_f64_r, kiln_datatype_f32_r, kiln_datatype_f64_c})
      for (const std::int64_t n : {1, 8})
        for (const std::int64_t dim : {3, 4, 5, 2, 8})
          for (const kiln_fill_mode fill : {kiln_fill_mode_lower, kiln_fill_mode_upper})
            add(type, dim, n, fill);
    return grid;
  }
};

void check_shapes(const untyped::Bsrsm& call) {
  const untyped::Bsr& a = call.a.matrix;
  check_operation(call.op_b, "op_b");
  check_operation(call.op_x, "op_x");
  check_dense_shape(call.b, "B");
  check_dense_shape(call.x, "X");
  if (call.b.type != a.type || call.x.type != a.type)
    fail(kiln_status_not_implemented, "A is {}, B is {} and X is {}, but all must have one type",
         element_type(a.type).name, element_type(call.b.type).name, element_type(call.x.type).name);
  const std::int64_t m = a.block_rows * a.block_dim;
  const Operand b(call.b, call.op_b);
  const Operand x(call.x, call.op_x);
  if (b.rows != m || x.rows != m || b.columns != x.columns)
    fail(kiln_status_invalid_size, "A has {} rows, which does not suit op(B) of {} x {} and op(X) of {} x {}",
         m, b.rows, b.columns, x.rows, x.columns);
}

/// Else one row's solution would overwrite another's right side.
void check_in_place(const untyped::Bsrsm& call) {
  const Operand b(call.b, call.op_b);
  const Operand x(call.x, call.op_x);
  if (call.b.values == call.x.values && b.rows > 0 && b.columns > 0 &&
      ((b.rows > 1 && b.row_stride != x.row_stride) || (b.columns > 1 && b.column_stride != x.column_stride)))
    fail(kiln_status_invalid_size, "X is B, so it must have the same layout and leading dimension");
}

}  // namespace

const Operation& operation() {
  static const auto& declared = immortal<Bsrsm>();
  return declared;
}

Problem problem_of(const untyped::Bsrsm& call, const Levels& levels) {
  const untyped::Bsr& a = call.a.matrix;
  const ElementType& type = element_type(a.type);
  const Operand x(call.x, call.op_x);
  const bool by_rows = (a.direction == kiln_direction_row) == (call.a.operation == kiln_operation_none);
  const std::uint64_t offsets = widest_access | reinterpret_cast<std::uintptr_t>(a.values) |
                                static_cast<std::uint64_t>(a.block_dim * type.bytes);
  // A block of one value is the same either way round.
  const bool is_scalar = a.block_dim == 1;
  return {&operation(),
          {type.position(), a.block_dim,
           runs_backwards(call.a) && !is_scalar ? kiln_fill_mode_upper : kiln_fill_mode_lower,
           by_rows || is_scalar ? kiln_order_row : kiln_order_column, x.order,
           std::max(1 << std::countr_zero(offsets), type.alignment()), n_buckets.of(x.columns),
           row_buckets.of(a.block_rows), level_buckets.of(levels.count),
           width_buckets.of(a.block_rows / std::max<std::int64_t>(levels.count, 1)),
           length_buckets.of(divide_up(levels.links, std::max<std::int64_t>(a.block_rows, 1))),
           length_buckets.of(levels.longest_row)}};
}

void check(const untyped::Triangle& a) {
  const untyped::Bsr& matrix = a.matrix;
  check_operation(a.operation, "op_a");
  check_enumerator(a.fill, kiln_fill_mode_upper, "kiln_fill_mode");
  check_enumerator(a.diagonal, kiln_diag_type_unit, "kiln_diag_type");
  check_bsr_shape(matrix, "A");
  if (element_type(matrix.type).is_16_bit())
    fail(kiln_status_not_implemented, "bsrsm does not take {}", element_type(matrix.type).name);
  if (matrix.block_rows != matrix.block_columns)
    fail(kiln_status_invalid_size, "A has {} x {} blocks, but must be square", matrix.block_rows,
         matrix.block_columns);
  if (matrix.block_rows == 0 && matrix.blocks > 0)
    fail(kiln_status_invalid_size, "A has {} blocks, but no rows", matrix.blocks);
  if (matrix.block_rows > most_block_rows ||
      std::max(matrix.block_rows * matrix.block_dim, matrix.blocks) > most_rows_and_blocks)
    fail(kiln_status_invalid_size,
         "A has {} block rows of dimension {} and {} blocks; the limits are 2^30 block rows, and 2^31 - 1 "
         "rows and blocks",
         matrix.block_rows, matrix.block_dim, matrix.blocks);
  check_bsr_arrays(matrix, "A");
}

void analyse(Executor& executor, Info& info, const untyped::Triangle& a) {
  check(a);
  info.analyse(executor, executor.analysis_kernels({&operation()})[0], a);
}

void run(Executor& executor, const Info& info, const untyped::Bsrsm& call) {
  check(call.a);
  check_shapes(call);
  check_dense_values(call.b, "B");
  check_dense_values(call.x, "X");
  check_in_place(call);
  const bool is_empty = call.x.rows == 0 || call.x.columns == 0;
  const ScalarArgument alpha =
      is_empty ? ScalarArgument{} : scalar_argument(call.alpha, element_type(call.x.type), "alpha");
  const Analysed& analysed = info.analysis_of(executor, call.a);
  if (is_empty) return;
  const Levels& levels = analysed.levels;
  const Variant& variant = executor.variant(problem_of(call, levels), [&] {
    return fmt::format("rows={} levels={} links={} longest_row={} n={}", analysed.block_rows, levels.count,
                       levels.links, levels.longest_row, Operand(call.x, call.op_x).columns);
  });
  launch(executor, variant, call, alpha, analysed, info.pivot());
}

}  // namespace kiln::ops::bsrsm
