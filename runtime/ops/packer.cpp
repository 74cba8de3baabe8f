#include "runtime/ops/packer.hpp"

#include <fmt/format.h>

#include "pack/arguments.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops {

Packer::Packer(const ElementType& type, std::int64_t columns)
    : type_(type), tile_columns_(static_cast<int>(std::clamp<std::int64_t>(columns, 8, 32))) {}

KernelSource Packer::source() const {
  return instantiate("pack/pack.hip", fmt::format("pack_{}_columns{}", type_.name, tile_columns_),
                     fmt::format("pack_kernels::Packing<{}, {}>", type_.name, tile_columns_));
}

std::int64_t Packer::stride_for(std::int64_t columns) const {
  return round_up(columns, alignment / type_.bytes);
}

std::int64_t Packer::affordable_columns(std::int64_t rows, const DeviceInfo& device) const {
  // A Radeon's cache is large beside its memory.
  const auto affordable =
      static_cast<std::int64_t>(std::min(8 * device.cache_bytes, device.memory_bytes / 64));
  return std::min(affordable / (rows * type_.bytes), most_columns);
}

std::size_t Packer::bytes(std::int64_t rows, std::int64_t columns) const {
  return static_cast<std::size_t>(rows * stride_for(columns) * type_.bytes);
}

void Packer::pack(Executor& executor, const Resource& kernel, std::span<untyped::Dense* const> matrices,
                  void* memory) const {
  const std::int64_t columns = matrices.front()->columns;
  const std::int64_t stride = stride_for(columns);
  pack_kernels::Arguments arguments{{}, {}, columns, stride};
  for (untyped::Dense* matrix : matrices) {
    const Operand source(*matrix, kiln_operation_none);
    const std::int64_t batches = distinct_batches(*matrix);
    (matrix == matrices.front() ? arguments.first : arguments.second) = {
        matrix->values,       memory, source.rows, source.row_stride, source.column_stride,
        matrix->batch_stride, batches};
    *matrix = {source.rows,    columns,        stride,  memory,
               type_.datatype, kiln_order_row, batches, batches > 1 ? source.rows * stride : 0};
    memory = static_cast<std::byte*>(memory) + bytes(batches * source.rows, columns);
  }
  const auto bounded = [](std::int64_t blocks) {
    return static_cast<unsigned>(std::min(blocks, Extent::most_blocks_in_y));
  };
  const std::int64_t rows = std::max(arguments.first.rows, arguments.second.rows);
  const Extent blocks{static_cast<unsigned>(divide_up(stride, tile_columns_)),
                      bounded(divide_up(rows, pack_kernels::tile_elements / tile_columns_)),
                      bounded(arguments.first.batches + arguments.second.batches)};
  executor.launch(kernel, {blocks, {pack_kernels::pack_threads}}, arguments);
}

}  // namespace kiln::ops
