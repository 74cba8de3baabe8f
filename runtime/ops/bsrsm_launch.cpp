#include "runtime/ops/bsrsm_launch.hpp"

#include "runtime/ops/bsrsm_tiling.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrsm {
namespace {

namespace kernels = bsrsm_kernels;

/// Bounds the workspace: columns are solved in batches whose board takes about this share of the memory.
constexpr std::int64_t board_share = 64;
/// Keeps the ticket counter in a cache line of its own.
constexpr std::int64_t ticket_bytes = 256;
constexpr std::int64_t reset_blocks_per_unit = 8;

class Launches {
 public:
  Launches(Executor& executor, const Variant& variant, const untyped::Bsrsm& call,
           const ScalarArgument& alpha, const Analysed& analysed, const Resource& pivot)
      : executor_(executor), variant_(variant), call_(call) {
    const Levels& levels = analysed.levels;
    arguments_.links = analysed.links();
    arguments_.steps = analysed.steps();
    arguments_.a = call.a.matrix.values;
    arguments_.alpha = alpha;
    arguments_.pivot = static_cast<unsigned*>(pivot.get());
    // Teams beyond the padding stay idle, so that no config can make a wave wait for itself.
    arguments_.row_bits =
        std::min(std::countr_zero(static_cast<unsigned>(tiling_.teams_per_wave())), levels.padding_bits);
    arguments_.tasks = static_cast<unsigned>((levels.steps >> arguments_.row_bits) * tiling_.strips());
    arguments_.base = call.a.matrix.base;
    arguments_.unit_diagonal = call.a.diagonal == kiln_diag_type_unit;
    arguments_.conjugate_a = call.a.operation == kiln_operation_conjugate_transpose;
    arguments_.conjugate_b = call.op_b == kiln_operation_conjugate_transpose;
    arguments_.conjugate_x = call.op_x == kiln_operation_conjugate_transpose;
  }

  void enqueue() {
    const std::int64_t n = Operand(call_.x, call_.op_x).columns;
    const std::int64_t groups = divide_up(n, tiling_.group_columns());
    const bool is_alone = tiling_.exchange() == Exchange::shared;
    const std::int64_t affordable =
        static_cast<std::int64_t>(device_.memory_bytes) / board_share / bytes_for(arguments_.tasks);
    const std::int64_t batch = std::min(
        {groups, Extent::most_blocks_in_x, is_alone ? groups : std::max<std::int64_t>(affordable, 1)});
    if (!is_alone) {
      void* workspace = executor_.workspace(static_cast<std::size_t>(workspace_bytes(batch)));
      arguments_.tickets = static_cast<unsigned long long*>(workspace);
      arguments_.board = static_cast<std::byte*>(workspace) + ticket_bytes;
    }
    for (std::int64_t group = 0; group < groups; group += batch) {
      const std::int64_t first = group * tiling_.group_columns();
      arguments_.b = from_column(call_.b, call_.op_b, first);
      arguments_.x = from_column(call_.x, call_.op_x, first);
      arguments_.n = n - first;
      arguments_.column_groups = static_cast<unsigned>(std::min(batch, groups - group));
      is_alone ? solve(arguments_.column_groups, bytes_for(arguments_.tasks)) : reset_and_solve();
    }
  }

 private:
  kernels::Strided from_column(const untyped::Dense& matrix, kiln_operation operation,
                               std::int64_t column) const {
    const Operand operand(matrix, operation);
    const std::int64_t bytes =
        column * operand.column_stride * element_type_at(variant_.problem[trait::type]).bytes;
    return {static_cast<std::byte*>(const_cast<void*>(matrix.values)) + bytes, operand.row_stride,
            operand.column_stride};
  }

  /// Of the board, for one group of columns.
  std::int64_t bytes_for(std::int64_t tasks) const {
    return (tasks << arguments_.row_bits) * tiling_.slot_bytes();
  }
  std::int64_t workspace_bytes(std::int64_t groups) const {
    return ticket_bytes + round_up(groups * bytes_for(arguments_.tasks), widest_access);
  }

  void reset_and_solve() {
    const std::int64_t pieces = workspace_bytes(arguments_.column_groups) / widest_access;
    const std::int64_t reset_blocks =
        std::min(divide_up(pieces, kernels::reset_threads), reset_blocks_per_unit * device_.compute_units);
    executor_.launch(variant_.kernels[1], {{static_cast<unsigned>(reset_blocks)}, {kernels::reset_threads}},
                     kernels::ResetArguments{arguments_.tickets, pieces, arguments_.pivot});
    const std::int64_t tickets =
        divide_up<std::int64_t>(arguments_.tasks, tiling_.waves()) * arguments_.column_groups;
    const std::int64_t resident =
        std::int64_t{device_.compute_units} * std::max(knobs_.resident / tiling_.waves(), 1);
    solve(std::min(tickets, resident), tiling_.exchange() == Exchange::both ? bytes_for(tiling_.waves()) : 0);
  }

  void solve(std::int64_t blocks, std::int64_t shared_bytes) {
    executor_.launch(variant_.kernels[0],
                     {{static_cast<unsigned>(blocks)},
                      {static_cast<unsigned>(knobs_.threads)},
                      static_cast<unsigned>(shared_bytes)},
                     arguments_);
  }

  Executor& executor_;
  const Variant& variant_;
  const untyped::Bsrsm& call_;
  const DeviceInfo& device_ = executor_.device().info();
  const Knobs knobs_ = knobs_of<Knobs>(variant_.selection.config);
  const Tiling tiling_{variant_.problem, knobs_, device_.architecture};
  kernels::Arguments arguments_{};
};

}  // namespace

void launch(Executor& executor, const Variant& variant, const untyped::Bsrsm& call,
            const ScalarArgument& alpha, const Analysed& analysed, const Resource& pivot) {
  // A graph may outlive the analysis, and stray positions would make it wait for ever.
  executor.keep_if_captured({analysed.tables, pivot});
  Launches(executor, variant, call, alpha, analysed, pivot).enqueue();
}

}  // namespace kiln::ops::bsrsm
