#include "runtime/ops/sddmm_launch.hpp"

#include "runtime/ops/sddmm_operands.hpp"
#include "runtime/ops/sddmm_tiling.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::sddmm {
namespace {

/// A packed slice has whole cache lines.
constexpr std::int64_t line_bytes = 128;
/// Of an array, for one thread block to prefetch.
constexpr std::int64_t most_share = 1 << 20;
/// Prefetching runs ahead by this share of the L2 cache.
constexpr std::int64_t lead_share = 8;

enum Streamed : std::size_t { outer, indices, of_b, of_a };

/// A call that took one launch.
struct Launched {
  kiln_operation op_a;
  kiln_operation op_b;
  untyped::Dense a;
  untyped::Dense b;
  untyped::Sparse c;
  const ElementType* compute;
  const Resource* kernel;
  LaunchShape shape;
  sddmm_kernels::ProductArguments arguments;
};

bool is_same(const untyped::Sparse& matrix, const untyped::Sparse& other) {
  const auto fields = [](const untyped::Sparse& c) {
    return std::tie(c.format, c.rows, c.columns, c.entries, c.outer, c.indices, c.values, c.type,
                    c.outer_type, c.index_type, c.base, c.batches, c.batch_strides.values,
                    c.batch_strides.indices, c.batch_strides.offsets);
  };
  const auto statistics = [](const untyped::Sparse& c) {
    const auto [run_length, reuse, distance_bits] = c.statistics.value_or(untyped::PatternStatistics{});
    return std::tuple(run_length, reuse, distance_bits);
  };
  return fields(matrix) == fields(other) && statistics(matrix) == statistics(other);
}

class Launches {
 public:
  Launches(Executor& executor, const Variant& variant, const untyped::Sddmm& call,
           const ScalarArgument& alpha, const ScalarArgument& beta)
      : executor_(executor), variant_(variant), call_(call) {
    const auto& [a, b] = vectors_;
    arguments_.pattern = pattern_of(c_);
    arguments_.values = {c_.values, c_.batch_strides.values * element_type(c_.type).bytes};
    arguments_.alpha = alpha;
    arguments_.beta = beta;
    arguments_.conjugate_a = a.is_conjugated != b.is_conjugated;
    arguments_.conjugate_sum = b.is_conjugated;
    arguments_.has_wide_values = c_.type != type_.datatype;
    blocks_ = divide_up<std::int64_t>(arguments_.pattern.entries, tiling_.entries_per_block());
  }

  void enqueue() {
    const bool has_product = k_ > 0 && !is_zero(arguments_.alpha);
    if (has_product && knobs_.pack != pack_none) {
      pack_and_multiply();
      return;
    }
    arguments_.k = k_;
    arguments_.is_first_slice = arguments_.is_last_slice = true;
    multiply(vectors_[0].matrix, vectors_[1].matrix);
    if (knobs_.pack == pack_none && fits_one_launch(blocks_, c_.batches))
      executor_.keep_call(Launched{call_.op_a, call_.op_b, call_.a, call_.b, c_, &type_.compute(),
                                   variant_.kernels.data(), shape_, arguments_});
  }

 private:
  /// Over all batches.
  std::int64_t packed_vectors() const {
    const auto if_packed = [this](std::size_t operand, const Vectors& vectors) {
      return tiling_.packs(operand) ? vectors.count() * distinct_batches(vectors.matrix) : 0;
    };
    return if_packed(trait::a, vectors_[0]) + if_packed(trait::b, vectors_[1]);
  }

  /// Of k. Packing a slice at a time bounds the workspace.
  std::int64_t packed_length() const {
    const std::int64_t affordable =
        std::max<std::int64_t>(packer_.affordable_columns(packed_vectors(), device_), 1);
    return std::min(k_,
                    round_up(affordable, std::max<std::int64_t>(line_bytes / type_.bytes, tiling_.tile())));
  }

  untyped::Dense slice_of(const Vectors& vectors, std::int64_t start) const {
    untyped::Dense slice = vectors.matrix;
    const std::int64_t step = vectors.layout() == contiguous ? 1 : slice.leading_dimension;
    slice.values = static_cast<const std::byte*>(slice.values) + start * step * type_.bytes;
    slice.columns = arguments_.k;
    return slice;
  }

  void pack_and_multiply() {
    const std::int64_t length = packed_length();
    const std::size_t packed_bytes = packer_.bytes(packed_vectors(), length);
    const std::int64_t sums = length < k_ ? arguments_.pattern.entries * c_.batches : 0;
    auto* workspace = static_cast<std::byte*>(
        executor_.workspace(packed_bytes + static_cast<std::size_t>(sums * type_.compute().bytes)));
    arguments_.partial_sums = workspace + packed_bytes;
    for (std::int64_t start = 0; start < k_; start += length) {
      arguments_.k = std::min(length, k_ - start);
      arguments_.is_first_slice = start == 0;
      arguments_.is_last_slice = start + length >= k_;
      untyped::Dense a = slice_of(vectors_[0], start);
      untyped::Dense b = slice_of(vectors_[1], start);
      const std::array both{&a, &b};
      const std::span packed(both.begin() + (tiling_.packs(trait::a) ? 0 : 1),
                             both.end() - (tiling_.packs(trait::b) ? 0 : 1));
      packer_.pack(executor_, variant_.kernels[1], packed, workspace);
      multiply(a, b);
    }
  }

  void choose_streamed(const untyped::Dense& a, const untyped::Dense& b) {
    std::ranges::fill(arguments_.streamed, sddmm_kernels::Streamed{});
    std::int64_t bytes_per_block = 0;
    const auto add = [&](Streamed array, const void* first, std::int64_t bytes) {
      const std::int64_t share = round_up(divide_up(bytes, blocks_), line_bytes);
      if (share > most_share) return;
      bytes_per_block += share;
      arguments_.streamed[array] = {first, static_cast<std::uint64_t>(bytes), static_cast<unsigned>(share)};
    };
    const auto add_if_dense = [&](Streamed array, const untyped::Dense& matrix) {
      if (arguments_.k > 0 && variant_.problem[trait::reuse] != 0 && fills_its_span(matrix))
        add(array, matrix.values, span_of(matrix) * type_.bytes);
    };
    const sddmm_kernels::Pattern& pattern = arguments_.pattern;
    if (c_.outer)
      add(outer, c_.outer,
          (has_offsets(c_.format) ? pattern.rows + 1 : pattern.entries) * index_bytes(c_.outer_type));
    add(indices, c_.indices,
        pattern.entries * index_bytes(c_.index_type) * (c_.format == kiln_format_coo_aos ? 2 : 1));
    if (knobs_.prefetch != prefetch_indices) {
      add_if_dense(of_a, a);
      add_if_dense(of_b, b);
    }
    const std::int64_t lead =
        static_cast<std::int64_t>(device_.cache_bytes) / lead_share / std::max(bytes_per_block, line_bytes);
    arguments_.lead = static_cast<unsigned>(knobs_.prefetch == prefetch_own ? blocks_ : lead);
  }

  void multiply(const untyped::Dense& a, const untyped::Dense& b) {
    const auto for_kernel = [this](const untyped::Dense& matrix) {
      return sddmm_kernels::Vectors{
          {matrix.values, matrix.batches > 1 ? matrix.batch_stride * type_.bytes : 0},
          matrix.leading_dimension * type_.bytes};
    };
    if (knobs_.prefetch != prefetch_none && c_.batches == 1 && blocks_ <= Extent::most_blocks_in_x)
      choose_streamed(a, b);
    arguments_.a = for_kernel(a);
    arguments_.b = for_kernel(b);
    for_each_launch(blocks_, c_.batches, arguments_.first_block, arguments_.first_batch, [&](Extent blocks) {
      shape_.blocks = blocks;
      executor_.launch(variant_.kernels[0], shape_, arguments_);
    });
  }

  Executor& executor_;
  const Variant& variant_;
  const untyped::Sddmm& call_;
  const untyped::Sparse& c_ = call_.c;
  const std::array<Vectors, 2> vectors_ = vectors_of(call_);
  const std::int64_t k_ = vectors_[0].k();
  const ElementType& type_ = element_type_at(variant_.problem[trait::type]);
  const DeviceInfo& device_ = executor_.device().info();
  const Knobs knobs_ = knobs_of<Knobs>(variant_.selection.config);
  const Tiling tiling_{variant_.problem, knobs_, device_.architecture};
  const Packer packer_ = tiling_.packer();
  std::int64_t blocks_;
  LaunchShape shape_{{}, {static_cast<unsigned>(knobs_.threads)}};
  sddmm_kernels::ProductArguments arguments_{};
};

}  // namespace

bool launch_again(Executor& executor, const untyped::Sddmm& call) {
  auto* last = executor.last_call<Launched>();
  if (!last || call.op_a != last->op_a || call.op_b != last->op_b ||
      call.compute_type != last->compute->datatype || !is_same(call.c, last->c) ||
      !differs_only_in_place(call.a, last->a) || !differs_only_in_place(call.b, last->b))
    return false;
  sddmm_kernels::ProductArguments& arguments = last->arguments;
  arguments.alpha = scalar_argument(call.alpha, *last->compute, "alpha");
  arguments.beta = scalar_argument(call.beta, *last->compute, "beta");
  const bool is_transposed = call.c.format == kiln_format_csc;
  arguments.a.values.first = arguments.streamed[of_a].first = (is_transposed ? call.b : call.a).values;
  arguments.b.values.first = arguments.streamed[of_b].first = (is_transposed ? call.a : call.b).values;
  executor.launch(*last->kernel, last->shape, arguments);
  return true;
}

void launch(Executor& executor, const Variant& variant, const untyped::Sddmm& call,
            const ScalarArgument& alpha, const ScalarArgument& beta) {
  Launches(executor, variant, call, alpha, beta).enqueue();
}

}  // namespace kiln::ops::sddmm
