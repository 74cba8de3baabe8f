#include "runtime/ops/bsrmm_launch.hpp"

#include <tuple>

#include "bsrmm/arguments.hpp"
#include "runtime/ops/bsrmm_tiling.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrmm {
namespace {

/// With fewer tiles than fill this share of the compute units, long rows are worth a thread block each.
constexpr std::int64_t idle_share = 2;
constexpr std::int64_t long_row_rounds = 16;
/// An array that takes more than this share of the L2 cache would hold up the loads that it is meant to help.
constexpr std::int64_t prefetched_share = 8;
/// For each compute unit: about the threads that start at once.
constexpr int prefetching_threads = 512;
constexpr int prefetched_b = 2;

/// A call that took one launch.
struct Launched {
  kiln_operation op_b;
  untyped::Bsr a;
  untyped::Dense b;
  untyped::Dense c;
  const ElementType* compute;
  const Resource* kernel;
  LaunchShape shape;
  bsrmm_kernels::Arguments arguments;
};

bool is_same(const untyped::Bsr& matrix, const untyped::Bsr& other) {
  const auto fields = [](const untyped::Bsr& a) {
    return std::tie(a.block_rows, a.block_columns, a.blocks, a.block_dim, a.row_offsets, a.column_indices,
                    a.values, a.type, a.index_type, a.direction, a.base);
  };
  return fields(matrix) == fields(other);
}

class Launches {
 public:
  Launches(Executor& executor, const Variant& variant, const untyped::Bsrmm& call,
           const ScalarArgument& alpha, const ScalarArgument& beta)
      : executor_(executor),
        variant_(variant),
        call_(call),
        has_product_(a_.blocks > 0 && a_.block_columns > 0 && !is_zero(alpha)) {
    arguments_.row_offsets = a_.row_offsets;
    arguments_.column_indices = a_.column_indices;
    arguments_.a = a_.values;
    arguments_.block_rows = a_.block_rows;
    arguments_.c_stride = call.c.leading_dimension;
    // A zero keeps the kernel from reading A and B.
    if (has_product_) arguments_.alpha = alpha;
    arguments_.beta = beta;
    arguments_.base = a_.base;
    arguments_.conjugate_b = call.op_b == kiln_operation_conjugate_transpose;
    if (has_product_ && knobs_.stages <= 1 && knobs_.matrix == 0) choose_prefetched();
  }

  void enqueue() {
    if (knobs_.pack != 0 && has_product_) {
      pack_and_multiply();
    } else {
      multiply(call_.b, call_.c.columns, call_.c.values, call_.c.columns);
    }
  }

 private:
  /// Both op(B) and C are stored by columns.
  void pack_and_multiply() {
    const std::int64_t k = a_.block_columns * a_.block_dim;
    const std::int64_t n = call_.c.columns;
    const Packer packer(type_, variant_.problem[trait::n]);
    const std::int64_t width = round_up(std::max<std::int64_t>(packer.affordable_columns(k, device_), 1),
                                        tiling_.columns_per_block());
    void* workspace = executor_.workspace(packer.bytes(k, std::min(width, n)));
    for (std::int64_t first = 0; first < n; first += width) {
      const auto from_first = [&](const untyped::Dense& matrix) {
        return static_cast<const char*>(matrix.values) + first * matrix.leading_dimension * type_.bytes;
      };
      untyped::Dense part{k,       std::min(width, n - first), call_.b.leading_dimension, from_first(call_.b),
                          a_.type, kiln_order_column};
      packer.pack(executor_, variant_.kernels[1], std::array{&part}, workspace);
      multiply(part, part.leading_dimension, from_first(call_.c), part.columns);
    }
  }

  void multiply(const untyped::Dense& b, std::int64_t readable_columns, const void* c, std::int64_t n) {
    arguments_.b = b.values;
    arguments_.b_stride = b.leading_dimension;
    arguments_.b_columns = readable_columns;
    arguments_.c = const_cast<void*>(c);
    arguments_.n = n;
    const std::int64_t column_groups = divide_up(n, tiling_.columns_per_block());
    arguments_.strips_per_block = strips_per_block(column_groups);
    const std::int64_t row_groups =
        divide_up(a_.block_rows * tiling_.strips_per_row(), arguments_.strips_per_block);
    arguments_.prefetchers = static_cast<unsigned>(std::min<std::int64_t>(
        row_groups * column_groups * knobs_.threads, prefetching_threads * device_.compute_units));

    const bool rows_first = knobs_.rows_first != 0;
    long long& x = rows_first ? arguments_.first_row_group : arguments_.first_column_group;
    long long& y = rows_first ? arguments_.first_column_group : arguments_.first_row_group;
    const std::int64_t width = rows_first ? row_groups : column_groups;
    const std::int64_t height = rows_first ? column_groups : row_groups;
    LaunchShape shape{
        {}, {static_cast<unsigned>(knobs_.threads)}, static_cast<unsigned>(tiling_.shared_bytes())};
    for_each_launch(width, height, x, y, [&](Extent blocks) {
      shape.blocks = blocks;
      executor_.launch(variant_.kernels[0], shape, arguments_);
    });
    if (knobs_.pack != 0 || !has_product_ || !fits_one_launch(width, height)) return;
    executor_.keep_call(Launched{call_.op_b, a_, call_.b, call_.c, &type_.compute(), variant_.kernels.data(),
                                 shape, arguments_});
  }

  /// Fewer than the tiling has room for, if the rows are few and long: the other teams then share them.
  int strips_per_block(std::int64_t column_groups) const {
    const int room = tiling_.strips_per_block();
    const std::int64_t tiles = a_.block_rows * tiling_.strips_per_row() * column_groups;
    if (tiles * idle_share >= std::int64_t{device_.compute_units} * room) return room;
    return a_.blocks * a_.block_dim >= long_row_rounds * tiling_.round_length() * a_.block_rows ? 1 : room;
  }

  void choose_prefetched() {
    const auto if_small = [this](const void* first, std::int64_t bytes) {
      return ByteRange{first, bytes * prefetched_share <= cache_bytes_ ? static_cast<unsigned>(bytes) : 0};
    };
    const int index = index_bytes(a_.index_type);
    arguments_.prefetched[0] = if_small(a_.row_offsets, (a_.block_rows + 1) * index);
    arguments_.prefetched[1] = if_small(a_.column_indices, a_.blocks * index);
    const untyped::Dense& b = call_.b;
    if (knobs_.pack == 0 && variant_.problem[trait::reuse] != 0 && fills_its_span(b))
      arguments_.prefetched[prefetched_b] = if_small(b.values, span_of(b) * type_.bytes);
    arguments_.prefetched[3] = if_small(a_.values, a_.blocks * a_.block_dim * a_.block_dim * type_.bytes);
  }

  Executor& executor_;
  const Variant& variant_;
  const untyped::Bsrmm& call_;
  const untyped::Bsr& a_ = call_.a;
  const bool has_product_;
  const ElementType& type_ = element_type_at(variant_.problem[trait::type]);
  const DeviceInfo& device_ = executor_.device().info();
  const std::int64_t cache_bytes_ = static_cast<std::int64_t>(device_.cache_bytes);
  const Knobs knobs_ = knobs_of<Knobs>(variant_.selection.config);
  const Tiling tiling_{variant_.problem, knobs_, device_.architecture};
  bsrmm_kernels::Arguments arguments_{};
};

}  // namespace

bool launch_again(Executor& executor, const untyped::Bsrmm& call) {
  auto* last = executor.last_call<Launched>();
  if (!last || call.op_b != last->op_b || !is_same(call.a, last->a) ||
      !differs_only_in_place(call.b, last->b) || !differs_only_in_place(call.c, last->c))
    return false;
  bsrmm_kernels::Arguments& arguments = last->arguments;
  arguments.alpha = scalar_argument(call.alpha, *last->compute, "alpha");
  arguments.beta = scalar_argument(call.beta, *last->compute, "beta");
  arguments.b = arguments.prefetched[prefetched_b].first = call.b.values;
  arguments.c = const_cast<void*>(call.c.values);
  executor.launch(*last->kernel, last->shape, arguments);
  return true;
}

void launch(Executor& executor, const Variant& variant, const untyped::Bsrmm& call,
            const ScalarArgument& alpha, const ScalarArgument& beta) {
  Launches(executor, variant, call, alpha, beta).enqueue();
}

}  // namespace kiln::ops::bsrmm
