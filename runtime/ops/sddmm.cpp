#include "runtime/ops/sddmm.hpp"

#include "runtime/ops/sddmm_launch.hpp"
#include "runtime/ops/sddmm_operands.hpp"
#include "runtime/ops/sddmm_tiling.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/immortal.hpp"

namespace kiln::ops::sddmm {
namespace {

class Sddmm final : public Operation {
 public:
  Sddmm()
      : Operation("sddmm",
                  {{"format", 1, {"coo", "coo_aos", "csr", "ell"}},
                   {"index", 0.5, {"i32", "i64", "i64_offsets"}},
                   {"type", 8, element_type_names()},
                   {"a", 16, {"contiguous", "strided"}},
                   {"b", 16, {"contiguous", "strided"}},
                   Trait::bucketed("align", 8, alignments),
                   {"strides", 0.5, {"narrow", "wide"}},
                   Trait::bucketed("k", 3, k_buckets),
                   Trait::bucketed("k_factor", 0.25, {1, k_buckets.last, 1}),
                   {"k_fill", 1, {"any", "low"}},
                   Trait::bucketed("entries", 0.75, entry_buckets),
                   Trait::bucketed("columns", 0.25, column_buckets),
                   Trait::bucketed("row_length", 0.5, row_length_buckets),
                   {"reuse", 4, {"low", "high"}},
                   {"batches", 1, {"one", "many"}},
                   {"pattern", 1, {"unknown", "scattered", "clustered", "unsorted"}}},
                  sddmm::tunables()) {}

  bool allows(const Problem& problem, const Architecture& architecture, const Config& config) const override {
    return Tiling(problem, knobs_of<Knobs>(config), architecture).is_legal();
  }

  bool rules_out(const Problem& problem, const Architecture& architecture,
                 const Config& config) const override {
    return Tiling(problem, knobs_of<Knobs>(config), architecture).clashes();
  }

  Config default_config(const Problem& problem, const Architecture& architecture) const override {
    return config_of(default_knobs(problem, architecture));
  }

  std::vector<KernelSource> kernels(const Problem& problem, const Architecture& architecture,
                                    const Config& config) const override {
    return Tiling(problem, knobs_of<Knobs>(config), architecture).kernels();
  }

  std::vector<KernelSource> analysis_kernels(const Problem& problem) const override {
    return {analysis_source(problem)};
  }

  std::vector<Problem> analysis_problems() const override {
    std::vector<Problem> problems;
    for (const Format format : {coo, coo_aos, csr, ell})
      for (const IndexWidths widths : {narrow, wide, wide_offsets})
        if (widths != wide_offsets || format == csr) problems.push_back({this, {format, widths}});
    return problems;
  }

  /// Another type, layout or alignment wants another algorithm.
  double reach() const override { return 7.75; }

  std::vector<Problem> standard_grid() const override {
    std::vector<Problem> grid;
    for (const std::int64_t type : {0, 4, 1, 5, 2, 3})
      for (const auto& [entries, columns] : {std::pair{1 << 18, 1 << 16}, {1 << 22, 1 << 18}})
        for (const std::int64_t k : {64, 128, 32, 256, 16, 8, 512, 4})
          grid.push_back({this,
                          {coo, narrow, type, contiguous, contiguous,
                           std::min<std::int64_t>(k * element_type_at(type).bytes, widest_access), 0, k, k,
                           any_fill, entries, columns, 16, 1, 0, unknown}});
    return grid;
  }
};

/// The widest access, in bytes, that divides every contiguous vector's address and length.
std::int64_t alignment_of(const std::array<Vectors, 2>& both, const ElementType& type) {
  if (both[0].layout() == strided && both[1].layout() == strided) return type.alignment();
  std::uint64_t all = widest_access;
  for (const Vectors& vectors : both) {
    const untyped::Dense& matrix = vectors.matrix;
    const std::int64_t counts =
        vectors.k() | matrix.leading_dimension | (matrix.batches > 1 ? matrix.batch_stride : 0);
    if (vectors.layout() == contiguous)
      all |= reinterpret_cast<std::uintptr_t>(matrix.values) |
             static_cast<std::uint64_t>(counts) * static_cast<std::uint64_t>(type.bytes);
  }
  return std::max(1 << std::countr_zero(all), type.alignment());
}

/// A power of two that divides k, if it is large enough to be a tile; else 1.
std::int64_t factor_of(std::int64_t k) {
  const std::int64_t factor = std::min(k & -k, k_buckets.last);
  return factor >= std::min<std::int64_t>(k_buckets.of(k), 32) ? factor : 1;
}

/// Short vectors need few loads anyway, and long ones take several tiles.
Fill fill_of(const Vectors& b, std::int64_t alignment) {
  const std::int64_t bucket = k_buckets.of(b.k());
  const bool has_small_pieces = b.layout() == contiguous && alignment <= 4;
  return has_small_pieces && bucket >= 64 && bucket <= 128 && 8 * b.k() <= 5 * bucket ? low_fill : any_fill;
}

PatternKind kind_of(const untyped::Sparse& c, std::int64_t rows) {
  if (!c.statistics) return unknown;
  if (c.statistics->run_length < 1.25F && stored_entries(c) / 2 > rows) return unsorted;
  return c.statistics->reuse > 0.3F ? clustered : scattered;
}

std::string describe(const untyped::Sddmm& call) {
  const untyped::Sparse& c = call.c;
  const auto [a, b] = vectors_of(call);
  std::string sample = fmt::format("rows={} columns={} entries={} k={} batch={}", a.count(), b.count(),
                                   stored_entries(c), a.k(), c.batches);
  const bool shares_a = distinct_batches(a.matrix) < c.batches;
  const bool shares_b = distinct_batches(b.matrix) < c.batches;
  if (shares_a || shares_b) sample += fmt::format(" shared={}{}", shares_a ? "a" : "", shares_b ? "b" : "");
  if (c.statistics)
    sample += fmt::format(" run_length={:.2f} reuse={:.3f} distance_bits={:.2f}", c.statistics->run_length,
                          c.statistics->reuse, c.statistics->distance_bits);
  return sample;
}

void check_types(const untyped::Sddmm& call) {
  const ElementType& type = element_type(call.a.type);
  const ElementType& compute = type.compute();
  if (call.b.type != type.datatype)
    fail(kiln_status_not_implemented, "A is {} and B is {}, but they must have one type", type.name,
         element_type(call.b.type).name);
  if (call.compute_type != compute.datatype)
    fail(kiln_status_not_implemented, "the compute type is {}, but with A and B in {} it must be {}",
         element_type(call.compute_type).name, type.name, compute.name);
  if (call.c.type != type.datatype && call.c.type != compute.datatype)
    fail(kiln_status_not_implemented, "C is {}, but with A and B in {} it must be {}{}",
         element_type(call.c.type).name, type.name, type.name, type.is_16_bit() ? " or f32" : "");
}

void check_shapes(const untyped::Sddmm& call) {
  const untyped::Sparse& c = call.c;
  const Vectors a = rows_of(call.a, call.op_a);
  const Vectors b = columns_of(call.b, call.op_b);
  if (a.k() != b.k() || a.count() != c.rows || b.count() != c.columns)
    fail(kiln_status_invalid_size,
         "op(A) is {} x {} and op(B) is {} x {}, which do not multiply to C's {} x {}", a.count(), a.k(),
         b.k(), b.count(), c.rows, c.columns);
  for (const auto& [batches, name] : {std::pair{call.a.batches, "A"}, {call.b.batches, "B"}})
    if (batches != 1 && batches != c.batches)
      fail(kiln_status_invalid_size, "{} has {} batches and C has {}, but {} must have as many as C, or 1",
           name, batches, c.batches, name);
  if (c.batches > 1 && c.batch_strides.values < stored_entries(c))
    fail(kiln_status_invalid_size, "the batch stride of C is {}, so its batches of {} entries would overlap",
         c.batch_strides.values, stored_entries(c));
}

}  // namespace

const Operation& operation() {
  static const auto& declared = immortal<Sddmm>();
  return declared;
}

void check(const untyped::Sddmm& call) {
  check_operation(call.op_a, "op_a");
  check_operation(call.op_b, "op_b");
  element_type(call.compute_type);
  require_pointer(call.alpha.pointer, "alpha");
  require_pointer(call.beta.pointer, "beta");
  check_dense_batch(call.a, "A");
  check_dense_batch(call.b, "B");
  check_sparse(call.c, "C");
  check_types(call);
  check_shapes(call);
}

Problem problem_of(const untyped::Sddmm& call) {
  const ElementType& type = element_type(call.a.type);
  const std::array vectors = vectors_of(call);
  const auto& [a, b] = vectors;
  const std::int64_t entries = stored_entries(call.c);
  const Problem format = format_problem(call.c);
  const std::int64_t alignment = alignment_of(vectors, type);
  // Reading a strided vector in place costs about as much as copying four.
  const bool has_reuse = 4 * entries - a.count() >= b.count();
  const bool has_wide_strides =
      std::max(call.a.leading_dimension, call.b.leading_dimension) > std::int64_t{UINT32_MAX} / type.bytes;
  return {&operation(),
          {format[trait::format], format[trait::index], type.position(), a.layout(), b.layout(), alignment,
           has_wide_strides ? 1 : 0, k_buckets.of(a.k()), factor_of(a.k()), fill_of(b, alignment),
           entry_buckets.of(entries * call.c.batches), column_buckets.of(b.count()),
           row_length_buckets.of(entries / std::max<std::int64_t>(a.count(), 1)), has_reuse ? 1 : 0,
           call.c.batches > 1 ? 1 : 0, kind_of(call.c, a.count())}};
}

void run(Executor& executor, const untyped::Sddmm& call) {
  if (launch_again(executor, call)) return;
  check(call);
  if (call.c.entries == 0 || call.c.rows == 0 || call.c.columns == 0) return;
  const ElementType& compute = element_type(call.compute_type);
  const ScalarArgument alpha = scalar_argument(call.alpha, compute, "alpha");
  const ScalarArgument beta = scalar_argument(call.beta, compute, "beta");
  launch(executor, executor.variant(problem_of(call), [&] { return describe(call); }), call, alpha, beta);
}

}  // namespace kiln::ops::sddmm
