#include "runtime/ops/sddmm_operands.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::sddmm {
namespace {

/// Words what the analysis found wrong, from the few indices that it reads back.
class Faults {
 public:
  Faults(Executor& executor, const untyped::Sparse& c, std::int64_t batches)
      : executor_(executor), c_(c), batches_(batches) {}

  [[noreturn]] void report_offset(std::int64_t from_end) const {
    const auto [batch, line] = locate(from_end, pattern_.rows + 1);
    const auto offset = [&](std::int64_t at) { return read(pattern_.row_indices, c_.outer_type, batch, at); };
    const std::int64_t base = c_.base;
    fail(kiln_status_invalid_value, "offset {} of {} is {}, but must be {}", line, name_of_batch(batch),
         offset(line),
         line == 0 ? fmt::format("the base, {}", base)
                   : fmt::format("from {} to {}", offset(line - 1), c_.entries + base));
  }

  [[noreturn]] void report_entry(std::int64_t from_end) const {
    const auto [batch, entry] = locate(from_end, pattern_.entries);
    const bool is_coo = c_.format == kiln_format_coo || c_.format == kiln_format_coo_aos;
    const auto index = [&](const sddmm_kernels::BatchedArray& indices) {
      return read(indices, c_.index_type, batch, c_.format == kiln_format_coo_aos ? 2 * entry : entry);
    };
    const std::int64_t inner = index(pattern_.column_indices);
    const char* line = c_.format == kiln_format_csc ? "row" : "column";
    fail(kiln_status_invalid_value, "entry {} of {} is {}, outside its {} x {} with base {}", entry,
         name_of_batch(batch),
         is_coo ? fmt::format("at ({}, {})", index(pattern_.row_indices), inner)
                : fmt::format("in {} {}", line, inner),
         c_.rows, c_.columns, std::to_underlying(c_.base));
  }

 private:
  /// The batch, and the place in it.
  std::pair<std::int64_t, std::int64_t> locate(std::int64_t from_end, std::int64_t length) const {
    const std::int64_t at = batches_ * length - from_end;
    return {at / length, at % length};
  }

  std::string name_of_batch(std::int64_t batch) const {
    return batches_ > 1 ? fmt::format("C's batch {}", batch) : "C";
  }

  std::int64_t read(const sddmm_kernels::BatchedArray& array, kiln_indextype type, std::int64_t batch,
                    std::int64_t at) const {
    const auto read_as = [&]<class Index>(Index index) -> std::int64_t {
      const auto* first = static_cast<const std::byte*>(array.first) + batch * array.batch_stride;
      executor_.device().copy_and_wait(&index, reinterpret_cast<const Index*>(first) + at, sizeof(Index),
                                       executor_.stream());
      return index;
    };
    return type == kiln_indextype_i64 ? read_as(std::int64_t{}) : read_as(std::int32_t{});
  }

  Executor& executor_;
  const untyped::Sparse& c_;
  std::int64_t batches_;
  sddmm_kernels::Pattern pattern_ = pattern_of(c_);
};

}  // namespace

void preprocess(Executor& executor, untyped::Sparse& c) {
  check_sparse(c, "C");
  Device& device = executor.device();
  device.refuse_capture(executor.stream(), "preprocessing");
  if (stored_entries(c) == 0) return;

  const Resource& kernel = executor.analysis_kernels(format_problem(c))[0];
  const std::int64_t batches = c.batch_strides.indices == 0 && c.batch_strides.offsets == 0 ? 1 : c.batches;
  sddmm_kernels::PatternTotals totals{};
  auto* device_totals = static_cast<sddmm_kernels::PatternTotals*>(executor.workspace(sizeof(totals)));
  device.fill(device_totals, 0, sizeof(totals), executor.stream());
  const std::int64_t blocks = std::int64_t{4} * device.info().compute_units;
  const Extent grid{static_cast<unsigned>(divide_up(blocks, batches)),
                    static_cast<unsigned>(std::min(blocks, batches))};
  executor.launch(kernel, {grid, {sddmm_kernels::analysis_threads}},
                  sddmm_kernels::AnalysisArguments{pattern_of(c), batches, device_totals});
  device.copy_and_wait(&totals, device_totals, sizeof(totals), executor.stream());

  const Faults faults(executor, c, batches);
  if (totals.first_bad_offset != 0) faults.report_offset(static_cast<std::int64_t>(totals.first_bad_offset));
  if (totals.first_bad_entry != 0) faults.report_entry(static_cast<std::int64_t>(totals.first_bad_entry));
  const auto ratio = [](auto sum, auto count) {
    return static_cast<float>(sum) / std::max(static_cast<float>(count), 1.0F);
  };
  c.statistics = {.run_length = ratio(totals.entries, totals.row_runs),
                  .reuse = ratio(totals.reused_samples, totals.samples),
                  .distance_bits = ratio(totals.distance_bits, totals.samples)};
}

}  // namespace kiln::ops::sddmm
