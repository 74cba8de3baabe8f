#include "runtime/ops/bsrmm.hpp"

#include "bsrmm/arguments.hpp"
#include "runtime/ops/bsrmm_tiling.hpp"
#include "runtime/ops/transpose.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/immortal.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrmm {
namespace {

constexpr int widest_access = 16;
/// Thread blocks for each compute unit, below which long rows are worth spreading over more.
constexpr std::int64_t enough_blocks = 4;
constexpr std::int64_t long_row_rounds = 16;
/// Bounds the workspace: B is packed and multiplied in parts of about this many L2 caches.
constexpr std::size_t packed_caches = 8;

Transposer transposer_for(const Problem& problem) {
  return {element_type_at(problem[trait::type]), problem[trait::n]};
}

class Bsrmm final : public Operation {
 public:
  Bsrmm()
      : Operation("bsrmm",
                  {{"type", 6, element_type_names()},
                   {"index", 0.5, {"i32", "i64"}},
                   {"block", 8},
                   {"a", 4, {"row", "column"}},
                   {"b", 12, {"row", "column"}},
                   {"c", 2, {"row", "column"}},
                   {"align", 2},
                   {"n", 2},
                   {"rows", 0.5},
                   {"row_length", 1},
                   {"fill", 2, {"sparse", "full"}}},
                  bsrmm::tunables()) {}

  bool allows(const Problem& problem, const Architecture& architecture, const Config& config) const override {
    return !rules_out(problem, architecture, config) &&
           Tiling(problem, Knobs::of(config), architecture).is_legal();
  }

  bool rules_out(const Problem& problem, const Architecture& architecture,
                 const Config& config) const override {
    return Knobs::of(config).clash(problem, architecture);
  }

  Config default_config(const Problem& problem, const Architecture& architecture) const override {
    return default_knobs(problem, architecture).config();
  }

  std::vector<KernelSource> kernels(const Problem& problem, const Architecture& architecture,
                                    const Config& config) const override {
    const Knobs knobs = Knobs::of(config);
    std::vector<KernelSource> sources{Tiling(problem, knobs, architecture).source()};
    if (knobs.pack != 0) sources.push_back(transposer_for(problem).source());
    return sources;
  }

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
      for (const std::int64_t dim : {32, 16, 64}) add(type, dim, n_buckets.last, kiln_order_row);
    for (const kiln_datatype type : {kiln_datatype_f64_c, kiln_datatype_f32_c})
      for (const std::int64_t n : {32, 4}) add(type, 4, n, kiln_order_column);
    return grid;
  }
};

/// op(B) or C. A single column whose elements are adjacent counts as stored by columns.
struct Operand {
  std::int64_t rows;
  std::int64_t columns;
  kiln_order order;

  Operand(const untyped::Dense& matrix, kiln_operation operation) {
    const bool is_plain = operation == kiln_operation_none;
    rows = is_plain ? matrix.rows : matrix.columns;
    columns = is_plain ? matrix.columns : matrix.rows;
    const bool by_rows = is_plain == (matrix.order == kiln_order_row);
    order = by_rows && (columns != 1 || matrix.leading_dimension != 1) ? kiln_order_row : kiln_order_column;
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
    const std::uint64_t address = reinterpret_cast<std::uintptr_t>(matrix.values);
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

void check(const untyped::Bsrmm& call) {
  check_operation(call.op_b, "op_b");
  check_bsr(call.a, "A");
  check_dense(call.b, "B");
  check_dense(call.c, "C");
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

/// The launches of one call.
class Launches {
 public:
  Launches(Executor& executor, const Variant& variant, const untyped::Bsrmm& call)
      : executor_(executor), variant_(variant), call_(call) {}

  void enqueue(const ScalarArgument& alpha, const ScalarArgument& beta) {
    arguments_.alpha = alpha;
    arguments_.beta = beta;
    const std::int64_t n = call_.c.columns;
    if (knobs_.pack == 0 || !arguments_.row_offsets) {
      multiply(call_.b.values, call_.b.leading_dimension, n, call_.c.values, n);
      return;
    }
    const std::int64_t k = a_.block_columns * a_.block_dim;
    const std::int64_t affordable =
        static_cast<std::int64_t>(packed_caches * device_.l2_bytes) / (k * type_.bytes);
    const std::int64_t width = round_up(std::clamp<std::int64_t>(affordable, 1, Transposer::most_columns),
                                        tiling_.columns_per_block());
    for (std::int64_t first = 0; first < n; first += width) {
      const auto from_first = [&](const untyped::Dense& matrix) {
        return static_cast<const char*>(matrix.values) + first * column_step(matrix) * type_.bytes;
      };
      const untyped::Dense part{
          k,       std::min(width, n - first), column_step(call_.b), from_first(call_.b),
          a_.type, kiln_order_column};
      const untyped::Dense b = transposer_for(variant_.problem).pack(executor_, variant_.kernels[1], part);
      multiply(b.values, b.leading_dimension, b.columns, from_first(call_.c), part.columns);
    }
  }

 private:
  /// Both op(B) and C are stored by columns.
  static std::int64_t column_step(const untyped::Dense& matrix) { return matrix.leading_dimension; }

  void multiply(const void* b, std::int64_t b_stride, std::int64_t b_columns, const void* c, std::int64_t n) {
    arguments_.b = b;
    arguments_.b_stride = b_stride;
    arguments_.b_columns = b_columns;
    arguments_.c = const_cast<void*>(c);
    arguments_.n = n;
    const std::int64_t column_groups = divide_up(n, tiling_.columns_per_block());
    arguments_.strips_per_block = strips_per_block(column_groups);
    const std::int64_t row_groups =
        divide_up(a_.block_rows * tiling_.strips_per_row(), arguments_.strips_per_block);
    if (knobs_.prefetch != 0) plan_prefetch(row_groups * column_groups);

    const bool rows_first = knobs_.rows_first != 0;
    long long& x = rows_first ? arguments_.first_row_group : arguments_.first_column_group;
    long long& y = rows_first ? arguments_.first_column_group : arguments_.first_row_group;
    const std::int64_t width = rows_first ? row_groups : column_groups;
    const std::int64_t height = rows_first ? column_groups : row_groups;
    for (y = 0; y < height; y += Extent::most_blocks_in_y) {
      for (x = 0; x < width; x += Extent::most_blocks_in_x) {
        const Extent blocks{
            static_cast<unsigned>(std::min<std::int64_t>(width - x, Extent::most_blocks_in_x)),
            static_cast<unsigned>(std::min<std::int64_t>(height - y, Extent::most_blocks_in_y))};
        executor_.launch(
            variant_.kernels[0],
            {blocks, {static_cast<unsigned>(knobs_.threads)}, static_cast<unsigned>(tiling_.shared_bytes())},
            arguments_);
      }
    }
  }

  /// Fewer than the tiling has room for, if the rows are few and long: the other teams then share them.
  int strips_per_block(std::int64_t column_groups) const {
    const int room = tiling_.strips_per_block();
    const std::int64_t tiles = a_.block_rows * tiling_.strips_per_row() * column_groups;
    const bool is_sparse_grid = tiles < enough_blocks * device_.compute_units * room / 8;
    const bool has_long_rows =
        a_.blocks / a_.block_rows * a_.block_dim >= long_row_rounds * tiling_.round_length();
    return knobs_.stages == 0 && is_sparse_grid && has_long_rows ? 1 : room;
  }

  void plan_prefetch(std::int64_t thread_blocks) {
    if (!arguments_.row_offsets) return;
    const auto range = [&](const void* first, std::int64_t bytes, std::size_t share) {
      return ByteRange{first, static_cast<std::size_t>(bytes) <= device_.l2_bytes / share
                                  ? static_cast<unsigned>(bytes)
                                  : 0};
    };
    const int index = index_bytes(a_.index_type);
    const untyped::Dense& b = call_.b;
    const bool by_rows = b.order == kiln_order_row;
    const std::int64_t b_span =
        ((by_rows ? b.rows : b.columns) - 1) * b.leading_dimension + (by_rows ? b.columns : b.rows);
    arguments_.prefetched[0] = range(a_.row_offsets, (a_.block_rows + 1) * index, 16);
    arguments_.prefetched[1] = range(a_.column_indices, a_.blocks * index, 16);
    if (knobs_.pack == 0 && b_span <= 2 * b.rows * b.columns)
      arguments_.prefetched[2] = range(b.values, b_span * type_.bytes, 8);
    if (knobs_.prefetch > 1)
      arguments_.prefetched[3] = range(a_.values, a_.blocks * a_.block_dim * a_.block_dim * type_.bytes, 2);
    arguments_.prefetchers = static_cast<unsigned>(
        std::min<std::int64_t>(thread_blocks * knobs_.threads, 512 * device_.compute_units));
  }

  Executor& executor_;
  const Variant& variant_;
  const untyped::Bsrmm& call_;
  const untyped::Bsr& a_ = call_.a;
  const ElementType& type_ = element_type_at(variant_.problem[trait::type]);
  const DeviceInfo& device_ = executor_.device().info();
  const Knobs knobs_ = Knobs::of(variant_.selection.config);
  const Tiling tiling_{variant_.problem, knobs_, device_.architecture};
  bsrmm_kernels::Arguments arguments_ = [this] {
    bsrmm_kernels::Arguments arguments{};
    arguments.row_offsets = a_.blocks == 0 || a_.block_columns == 0 ? nullptr : a_.row_offsets;
    arguments.column_indices = a_.column_indices;
    arguments.a = a_.values;
    arguments.block_rows = a_.block_rows;
    arguments.block_columns = a_.block_columns;
    arguments.c_stride = call_.c.leading_dimension;
    arguments.base = a_.base;
    arguments.conjugate_b = call_.op_b == kiln_operation_conjugate_transpose;
    return arguments;
  }();
};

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
  const bool is_full = static_cast<double>(a.blocks) * full_spacing >=
                       static_cast<double>(a.block_rows) * static_cast<double>(a.block_columns);
  return {&operation(),
          {type.position(), a.index_type == kiln_indextype_i64 ? 1 : 0, a.block_dim,
           by_rows ? kiln_order_row : kiln_order_column, b_of(call).order, c_of(call).order,
           alignment_of(call, type), n_buckets.of(call.c.columns), row_buckets.of(a.block_rows),
           row_length_buckets.of(a.blocks / std::max<std::int64_t>(a.block_rows, 1)), is_full ? 1 : 0}};
}

void run(Executor& executor, const untyped::Bsrmm& call) {
  check(call);
  const untyped::Bsr& a = call.a;
  const std::int64_t n = call.c.columns;
  const ElementType& compute = element_type(a.type).compute();
  const ScalarArgument alpha = scalar_argument(call.alpha, compute, "alpha");
  const ScalarArgument beta = scalar_argument(call.beta, compute, "beta");
  if (a.block_rows == 0 || n == 0) return;
  const Variant& variant = executor.variant(problem_of(call), [&] {
    return fmt::format("rows={} columns={} blocks={} n={}", a.block_rows, a.block_columns, a.blocks, n);
  });
  Launches(executor, variant, call).enqueue(alpha, beta);
}

}  // namespace kiln::ops::bsrmm
