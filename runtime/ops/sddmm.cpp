#include "runtime/ops/sddmm.hpp"

#include "runtime/ops/operands.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/immortal.hpp"
#include "runtime/support/rounding.hpp"
#include "sddmm/arguments.hpp"

namespace kiln::ops::sddmm {
namespace {

namespace kernels = sddmm_kernels;

constexpr int most_steps = 8;
/// Of B's vectors, a thread. More would spill or starve the GPU of threads.
constexpr int most_bytes_in_flight = 256;
constexpr int analysis_threads = 256;
/// HIP limits a grid to 2^32 threads. The kernels loop over what lies beyond.
constexpr std::int64_t most_blocks = 1 << 21;

/// A config by name, with what follows from it for a problem.
struct Tiling {
  int threads, lanes, vector, unroll, walk;
  bool keep_row;
  int k;

  Tiling(const Problem& problem, const Config& config)
      : threads(config[0]),
        lanes(config[1]),
        vector(config[2]),
        unroll(config[3]),
        walk(config[4]),
        keep_row(config[5] != 0),
        k(static_cast<int>(k_buckets.of(problem[trait::k]))) {}

  int steps() const { return std::min(k / (lanes * vector), most_steps); }
  int tile() const { return lanes * vector * steps(); }
  bool one_tile() const { return tile() == k && k < k_buckets.last; }
  int entries_per_block() const { return threads / lanes * unroll * walk; }
};

const ElementType& type_of(const Problem& problem) { return element_type_at(problem[trait::type]); }

int widest_vector(const Problem& problem) {
  return std::max(1, static_cast<int>(std::min<std::int64_t>(problem[trait::align], widest_access)) /
                         type_of(problem).bytes);
}

const char* index_name(const Problem& problem) { return problem[trait::index] == 0 ? "i32" : "i64"; }
const char* unsigned_index(const Problem& problem) { return problem[trait::index] == 0 ? "u32" : "u64"; }

class Sddmm final : public Operation {
 public:
  Sddmm()
      : Operation("sddmm",
                  {{"type", 6, element_type_names(compute_type_count)},
                   {"index", 0.5, {"i32", "i64"}},
                   {"a", 16, {"contiguous", "strided"}},
                   {"b", 16, {"contiguous", "strided"}},
                   {"align", 3},
                   {"k", 3},
                   {"entries", 0.75},
                   {"columns", 0.25},
                   {"row_length", 0.5},
                   {"pattern", 0.25, {"unknown", "scattered", "clustered", "unsorted"}}},
                  {{"threads", {64, 128, 256, 512}},
                   {"lanes", {1, 2, 4, 8, 16, 32, 64}},
                   {"vector", {1, 2, 4}},
                   {"unroll", {1, 2, 4, 8}},
                   {"walk", {1, 2, 4, 8, 16}},
                   {"keep_row", {0, 1}}}) {}

  bool allows(const Problem& problem, const Architecture& architecture, const Config& config) const override {
    const Tiling tiling(problem, config);
    const int bytes = type_of(problem).bytes;
    const int span = tiling.lanes * tiling.vector;
    if (tiling.lanes > architecture.wave_size || tiling.vector > widest_vector(problem) || span > tiling.k)
      return false;
    if (tiling.keep_row && (!tiling.one_tile() || tiling.unroll * tiling.walk == 1)) return false;
    // The rest would be right but slow. Without them, a neighbouring problem's winner is a safe guess.
    if (tiling.unroll * tiling.steps() * tiling.vector * bytes > most_bytes_in_flight) return false;
    if (2 * tiling.vector < widest_vector(problem)) return false;
    const std::int64_t threads = problem[trait::entries] / (tiling.unroll * tiling.walk) * tiling.lanes;
    if (tiling.walk > 1 && threads < 1 << 16) return false;
    if (problem[trait::b] == strided) return true;
    const bool fills_sectors = span * bytes >= std::min(32, tiling.k * bytes);
    return fills_sectors && (tiling.one_tile() || tiling.lanes >= 16);
  }

  Config default_config(const Problem& problem, const Architecture& architecture) const override {
    const int vector = widest_vector(problem);
    const int bytes = vector * type_of(problem).bytes;
    const int packs = static_cast<int>(problem[trait::k]) / vector;
    // Neighbouring entries are all that a strided B can coalesce over.
    const int lanes =
        problem[trait::b] == strided ? 1 : std::min(packs, std::clamp(packs / 4, 64 / bytes, 32));
    const int unroll = packs / lanes <= 4 ? 2 : 1;
    const bool keep_row = unroll > 1 && problem[trait::k] < k_buckets.last;
    const auto walking = [&](int walk) { return Config{128, lanes, vector, unroll, walk, keep_row ? 1 : 0}; };
    const bool has_long_rows = keep_row && problem[trait::row_length] >= 64;
    return has_long_rows && allows(problem, architecture, walking(4)) ? walking(4) : walking(1);
  }

  std::vector<KernelSource> kernels(const Problem& problem, const Architecture& /*architecture*/,
                                    const Config& config) const override {
    const Tiling tiling(problem, config);
    const ElementType& type = type_of(problem);
    const std::int64_t alignment = std::min<std::int64_t>(problem[trait::align], tiling.vector * type.bytes);
    const bool contiguous_a = problem[trait::a] == contiguous;
    const bool contiguous_b = problem[trait::b] == contiguous;
    return {instantiate(
        "sddmm/product.hip",
        fmt::format("sddmm_coo_{}_{}_k{}{}{}{}_align{}_threads{}_lanes{}_vector{}_unroll{}_walk{}{}",
                    type.name, index_name(problem), tiling.tile(), tiling.one_tile() ? "" : "_looped",
                    contiguous_a ? "" : "_strided_a", contiguous_b ? "" : "_strided_b", alignment,
                    tiling.threads, tiling.lanes, tiling.vector, tiling.unroll, tiling.walk,
                    tiling.keep_row ? "_keep_row" : ""),
        fmt::format("sddmm_kernels::Product<sddmm_kernels::Fragment<{}, {}, {}, {}, {}>, {}, {}, {}, {}, {}, "
                    "{}, {}, {}>",
                    type.name, tiling.lanes, tiling.vector, tiling.steps(), alignment,
                    unsigned_index(problem), tiling.one_tile(), contiguous_a, contiguous_b, tiling.threads,
                    tiling.unroll, tiling.walk, tiling.keep_row))};
  }

  std::vector<KernelSource> analysis_kernels(const Problem& problem) const override {
    return {instantiate(
        "sddmm/analysis.hip", fmt::format("sddmm_analysis_coo_{}", index_name(problem)),
        fmt::format("sddmm_kernels::Analysis<{}, {}>", unsigned_index(problem), analysis_threads))};
  }

  std::vector<Problem> standard_grid() const override {
    std::vector<Problem> grid;
    for (std::int64_t type = 0; type < std::int64_t{compute_type_count}; ++type)
      for (const auto& [entries, columns] : {std::pair{1 << 18, 1 << 16}, {1 << 22, 1 << 18}})
        for (const std::int64_t k : {64, 128, 32, 256, 16, 8, 512, 4})
          grid.push_back(
              {this, {type, 0, contiguous, contiguous, widest_access, k, entries, columns, 16, unknown}});
    return grid;
  }
};

/// op(A) by rows, or op(B) by columns.
struct Vectors {
  std::int64_t count;
  std::int64_t k;
  Layout layout;

  Vectors(const untyped::Dense& matrix, bool by_stored_rows)
      : count(by_stored_rows ? matrix.rows : matrix.columns),
        k(by_stored_rows ? matrix.columns : matrix.rows),
        layout(by_stored_rows == (matrix.order == kiln_order_row) ? contiguous : strided) {}
};

Vectors a_of(const untyped::Sddmm& call) { return {call.a, call.op_a == kiln_operation_none}; }
Vectors b_of(const untyped::Sddmm& call) { return {call.b, call.op_b != kiln_operation_none}; }

/// The widest access, in bytes, that divides every contiguous vector's address and length.
std::int64_t alignment_of(const untyped::Sddmm& call, const ElementType& type) {
  const Vectors a = a_of(call);
  const Vectors b = b_of(call);
  if (a.layout == strided && b.layout == strided) return type.alignment();
  const auto bytes = [&](std::int64_t elements) {
    return static_cast<std::uint64_t>(elements) * static_cast<std::uint64_t>(type.bytes);
  };
  const auto offsets = [&](const untyped::Dense& matrix, Layout layout) -> std::uint64_t {
    return layout == strided
               ? 0
               : reinterpret_cast<std::uintptr_t>(matrix.values) | bytes(matrix.leading_dimension);
  };
  const std::uint64_t all =
      widest_access | bytes(a.k) | offsets(call.a, a.layout) | offsets(call.b, b.layout);
  return std::max(1 << std::countr_zero(all), type.alignment());
}

PatternKind kind_of(const untyped::Sparse& c) {
  if (!c.statistics) return unknown;
  if (c.statistics->run_length < 1.25F && c.entries / 2 > c.rows) return unsorted;
  return c.statistics->reuse > 0.3F ? clustered : scattered;
}

std::string describe(const untyped::Sddmm& call) {
  const untyped::Sparse& c = call.c;
  std::string sample =
      fmt::format("rows={} columns={} entries={} k={}", c.rows, c.columns, c.entries, a_of(call).k);
  if (c.statistics)
    sample += fmt::format(" run_length={:.2f} reuse={:.3f} distance_bits={:.2f}", c.statistics->run_length,
                          c.statistics->reuse, c.statistics->distance_bits);
  return sample;
}

kernels::CooPattern pattern_of(const untyped::Sparse& c) {
  const std::int64_t reach =
      c.index_type == kiln_indextype_i32 ? (std::int64_t{1} << 31) - c.base : INT64_MAX;
  return {c.row_indices, c.column_indices, std::min(c.rows, reach), std::min(c.columns, reach), c.entries,
          c.base};
}

LaunchShape shape_for(std::int64_t entries, int entries_per_block, int threads, std::int64_t block_limit) {
  return {.blocks = {static_cast<unsigned>(std::min(divide_up(entries, entries_per_block), block_limit))},
          .threads = {static_cast<unsigned>(threads)}};
}

[[noreturn]] void report_bad_entry(Executor& executor, const untyped::Sparse& c, std::int64_t entry) {
  const auto index_in = [&](const void* indices) {
    const int bytes = index_bytes(c.index_type);
    std::int64_t index = 0;  // Not negative, so the bytes of an i32 are those of its low half.
    executor.device().copy_and_wait(&index, static_cast<const std::byte*>(indices) + entry * bytes,
                                    static_cast<std::size_t>(bytes), executor.stream());
    return index;
  };
  fail(kiln_status_invalid_value, "entry {} of C is at ({}, {}), outside its {} x {} with base {}", entry,
       index_in(c.row_indices), index_in(c.column_indices), c.rows, c.columns, fmt::underlying(c.base));
}

}  // namespace

const Operation& operation() {
  static const auto& declared = immortal<Sddmm>();
  return declared;
}

void check(const untyped::Sddmm& call) {
  check_operation(call.op_a, "op_a");
  check_operation(call.op_b, "op_b");
  const ElementType& type = element_type(call.compute_type);
  require_pointer(call.alpha.pointer, "alpha");
  require_pointer(call.beta.pointer, "beta");
  check_dense(call.a, "A");
  check_dense(call.b, "B");
  check_sparse(call.c, "C");
  if (call.a.type != type.datatype || call.b.type != type.datatype || call.c.type != type.datatype)
    fail(kiln_status_not_implemented, "A is {}, B is {} and C is {}, but all must have the compute type, {}",
         element_type(call.a.type).name, element_type(call.b.type).name, element_type(call.c.type).name,
         type.name);
  if (type.is_16_bit()) fail(kiln_status_not_implemented, "SDDMM does not take {}", type.name);
  const Vectors a = a_of(call);
  const Vectors b = b_of(call);
  if (a.k != b.k || a.count != call.c.rows || b.count != call.c.columns)
    fail(kiln_status_invalid_size,
         "op(A) is {} x {} and op(B) is {} x {}, which do not multiply to C's {} x {}", a.count, a.k, b.k,
         b.count, call.c.rows, call.c.columns);
}

Problem problem_of(const untyped::Sddmm& call) {
  const ElementType& type = element_type(call.compute_type);
  const untyped::Sparse& c = call.c;
  return {&operation(),
          {type.position(), c.index_type == kiln_indextype_i64 ? 1 : 0, a_of(call).layout, b_of(call).layout,
           alignment_of(call, type), k_buckets.of(a_of(call).k), entry_buckets.of(c.entries),
           column_buckets.of(c.columns), row_length_buckets.of(c.entries / std::max<std::int64_t>(c.rows, 1)),
           kind_of(c)}};
}

void run(Executor& executor, const untyped::Sddmm& call) {
  check(call);
  const untyped::Sparse& c = call.c;
  if (c.entries == 0 || c.rows == 0 || c.columns == 0) return;
  const ElementType& type = element_type(call.compute_type);
  const bool conjugate_a = call.op_a == kiln_operation_conjugate_transpose;
  const bool conjugate_b = call.op_b == kiln_operation_conjugate_transpose;
  const kernels::ProductArguments arguments{.pattern = pattern_of(c),
                                            .a = {call.a.values, call.a.leading_dimension},
                                            .b = {call.b.values, call.b.leading_dimension},
                                            .values = c.values,
                                            .k = a_of(call).k,
                                            .alpha = scalar_argument(call.alpha, type, "alpha"),
                                            .beta = scalar_argument(call.beta, type, "beta"),
                                            .conjugate_a = conjugate_a != conjugate_b,
                                            .conjugate_sum = conjugate_b};
  const Variant& variant = executor.variant(problem_of(call), [&] { return describe(call); });
  const Tiling tiling(variant.problem, variant.selection.config);
  executor.launch(variant.kernels[0],
                  shape_for(c.entries, tiling.entries_per_block(), tiling.threads, most_blocks), arguments);
}

void preprocess(Executor& executor, untyped::Sparse& c) {
  check_sparse(c, "C");
  Device& device = executor.device();
  device.refuse_capture(executor.stream(), "preprocessing");
  if (c.entries == 0) return;

  const Problem index_only{&operation(), {0, c.index_type == kiln_indextype_i64 ? 1 : 0}};
  const Resource& kernel = executor.analysis_kernels(index_only)[0];
  kernels::PatternTotals totals{};
  auto* device_totals = static_cast<kernels::PatternTotals*>(executor.workspace(sizeof(totals)));
  device.fill(device_totals, 0, sizeof(totals), executor.stream());
  executor.launch(kernel,
                  shape_for(c.entries, analysis_threads, analysis_threads, 4 * device.info().compute_units),
                  kernels::AnalysisArguments{pattern_of(c), device_totals});
  device.copy_and_wait(&totals, device_totals, sizeof(totals), executor.stream());

  if (totals.first_bad_entry != 0)
    report_bad_entry(executor, c, c.entries - static_cast<std::int64_t>(totals.first_bad_entry));
  const auto ratio = [](auto sum, auto count) {
    return static_cast<float>(sum) / std::max(static_cast<float>(count), 1.0F);
  };
  c.statistics = {.run_length = ratio(c.entries, totals.row_runs),
                  .reuse = ratio(totals.reused_samples, totals.samples),
                  .distance_bits = ratio(totals.distance_bits, totals.samples)};
}

}  // namespace kiln::ops::sddmm
