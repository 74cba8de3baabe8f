#include "runtime/ops/bsrsm_info.hpp"

#include "runtime/ops/operands.hpp"
#include "runtime/support/error.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrsm {
namespace {

using bsrsm_kernels::no_pivot;

std::size_t slot_of(const untyped::Triangle& a) {
  return (a.fill == kiln_fill_mode_upper ? 2U : 0U) + (a.operation == kiln_operation_none ? 0U : 1U);
}

Schedule download_and_schedule(Executor& executor, untyped::Triangle a) {
  untyped::Bsr& matrix = a.matrix;
  const auto bytes = [&](std::int64_t count) {
    return matrix.block_rows == 0 ? 0 : static_cast<std::size_t>(count * index_bytes(matrix.index_type));
  };
  const std::size_t offset_bytes = bytes(matrix.block_rows + 1);
  const auto pattern = std::make_unique_for_overwrite<std::byte[]>(offset_bytes + bytes(matrix.blocks));
  Device& device = executor.device();
  if (offset_bytes > 0) device.copy(pattern.get(), matrix.row_offsets, offset_bytes, executor.stream());
  device.copy_and_wait(pattern.get() + offset_bytes, matrix.column_indices, bytes(matrix.blocks),
                       executor.stream());
  matrix.row_offsets = pattern.get();
  matrix.column_indices = pattern.get() + offset_bytes;
  return schedule_for(a);
}

/// Its tables are written when the stream gets there.
Analysed put_on_device(Executor& executor, const Resource& kernel, const untyped::Bsr& a,
                       const Schedule& schedule) {
  namespace kernels = bsrsm_kernels;
  const Levels& levels = schedule.levels;
  Analysed analysed{a.block_rows, a.blocks, a.block_dim, levels};
  if (a.block_rows == 0) return analysed;
  analysed.tables =
      executor.device().allocate_owned(static_cast<std::size_t>(levels.links) * sizeof(kernels::Link) +
                                       static_cast<std::size_t>(levels.steps) * sizeof(kernels::Step));
  auto* copy = static_cast<std::byte*>(executor.workspace(schedule.bytes));
  executor.device().copy(copy, schedule.memory.get(), schedule.bytes, executor.stream());
  const auto move_to_copy = [&]<class T>(const T*& pointer, std::type_identity_t<const T*> otherwise) {
    pointer = pointer ? reinterpret_cast<const T*>(
                            copy + (reinterpret_cast<const std::byte*>(pointer) - schedule.memory.get()))
                      : otherwise;
  };
  kernels::TableArguments arguments = schedule.arguments;
  move_to_copy(arguments.offsets, a.row_offsets);
  move_to_copy(arguments.columns, a.column_indices);
  move_to_copy(arguments.blocks, nullptr);
  move_to_copy(arguments.placed, nullptr);
  move_to_copy(arguments.levels, nullptr);
  arguments.links = analysed.links();
  arguments.steps = analysed.steps();
  const std::int64_t blocks =
      std::min(divide_up(a.block_rows, kernels::table_threads), Extent::most_blocks_in_x);
  executor.launch(kernel, {{static_cast<unsigned>(blocks)}, {kernels::table_threads}}, arguments);
  return analysed;
}

}  // namespace

void Info::analyse(Executor& executor, const Resource& table_kernel, const untyped::Triangle& a) {
  check_device(executor);
  Device& device = executor.device();
  device.refuse_capture(executor.stream(), "an analysis");
  const Schedule schedule = download_and_schedule(executor, a);
  Analysed analysed = put_on_device(executor, table_kernel, a.matrix, schedule);
  const unsigned pivot = schedule.missing_diagonal && a.diagonal == kiln_diag_type_non_unit
                             ? static_cast<unsigned>(*schedule.missing_diagonal + a.matrix.base)
                             : no_pivot;
  const Resource pivot_memory = pivot_ ? pivot_ : device.allocate_owned(sizeof(pivot));
  device.copy_and_wait(pivot_memory.get(), &pivot, sizeof(pivot), executor.stream());
  device_ = &device;
  pivot_ = pivot_memory;
  analysed_pivot_ = pivot;
  analyses_[slot_of(a)] = std::move(analysed);
}

const Analysed& Info::analysis_of(const Executor& executor, const untyped::Triangle& a) const {
  check_device(executor);
  const std::optional<Analysed>& analysed = analyses_[slot_of(a)];
  if (!analysed)
    fail(kiln_status_not_initialized, "there has been no analysis of the {}{} triangle",
         a.operation == kiln_operation_none ? "" : "transposed ",
         a.fill == kiln_fill_mode_upper ? "upper" : "lower");
  const untyped::Bsr& matrix = a.matrix;
  if (matrix.block_rows != analysed->block_rows || matrix.blocks != analysed->blocks ||
      matrix.block_dim != analysed->block_dim)
    fail(kiln_status_invalid_size,
         "A has {} block rows and {} blocks of dimension {}, but was analysed with {}, {} and {}",
         matrix.block_rows, matrix.blocks, matrix.block_dim, analysed->block_rows, analysed->blocks,
         analysed->block_dim);
  return *analysed;
}

std::optional<std::int64_t> Info::zero_pivot(Executor& executor) const {
  check_device(executor);
  executor.device().refuse_capture(executor.stream(), "reading the pivot");
  unsigned pivot = no_pivot;
  executor.device().copy_and_wait(&pivot, pivot_.get(), pivot_ ? sizeof(pivot) : 0, executor.stream());
  return pivot == no_pivot ? std::nullopt : std::optional<std::int64_t>(pivot);
}

void Info::copy_from(const Info& other) {
  Info copy = other;
  if (other.pivot_) {
    copy.pivot_ = other.device_->allocate_owned(sizeof(no_pivot));
    // There is no handle here, and the default stream would disturb a capture.
    const Resource stream = other.device_->create_stream();
    other.device_->copy_and_wait(copy.pivot_.get(), &other.analysed_pivot_, sizeof(no_pivot), stream.get());
  }
  *this = std::move(copy);
}

void Info::check_device(const Executor& executor) const {
  if (device_ && device_ != &executor.device())
    fail(kiln_status_invalid_value, "the info holds analyses of another device or context than the handle's");
}

}  // namespace kiln::ops::bsrsm
