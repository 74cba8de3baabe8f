#include "runtime/ops/transpose.hpp"

#include <fmt/format.h>

#include "runtime/support/rounding.hpp"
#include "transpose/arguments.hpp"

namespace kiln::ops {

Transposer::Transposer(const ElementType& type, std::int64_t columns)
    : type_(type), tile_columns_(static_cast<int>(std::clamp<std::int64_t>(columns, 8, 32))) {}

KernelSource Transposer::source() const {
  return instantiate("transpose/transpose.hip",
                     fmt::format("transpose_{}_columns{}", type_.name, tile_columns_),
                     fmt::format("transpose_kernels::Transpose<{}, {}>", type_.name, tile_columns_));
}

std::int64_t Transposer::stride_for(std::int64_t columns) const {
  return round_up(columns, alignment / type_.bytes);
}

std::size_t Transposer::bytes(std::int64_t rows, std::int64_t columns) const {
  return static_cast<std::size_t>(rows * stride_for(columns) * type_.bytes);
}

untyped::Dense Transposer::pack(Executor& executor, const Resource& kernel, const untyped::Dense& matrix,
                                void* memory) const {
  const std::int64_t stride = stride_for(matrix.columns);
  const std::int64_t row_tiles = divide_up(matrix.rows, transpose_kernels::tile_elements / tile_columns_);
  const Extent blocks{static_cast<unsigned>(divide_up(stride, tile_columns_)),
                      static_cast<unsigned>(std::min(row_tiles, Extent::most_blocks_in_y))};
  executor.launch(kernel, {blocks, {transpose_kernels::transpose_threads}},
                  transpose_kernels::Arguments{matrix.values, memory, matrix.rows, matrix.columns,
                                               matrix.leading_dimension, stride});
  return packed(matrix.rows, stride, memory, type_, kiln_order_row);
}

}  // namespace kiln::ops
