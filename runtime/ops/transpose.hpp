#pragma once

#include "runtime/engine/executor.hpp"
#include "runtime/ops/operands.hpp"

namespace kiln::ops {

/// The step of an operation that packs a column-major operand by rows.
class Transposer {
 public:
  /// Beyond this the grid would be too wide.
  static constexpr std::int64_t most_columns = 1 << 22;
  /// Of the packed rows.
  static constexpr int alignment = widest_access;

  /// `columns` is a power of two, and about the most that it will get.
  Transposer(const ElementType& type, std::int64_t columns);

  KernelSource source() const;
  /// What the result of packing such a matrix takes.
  std::size_t bytes(std::int64_t rows, std::int64_t columns) const;
  /// The result lies in `memory`, with its columns padded by zeros.
  untyped::Dense pack(Executor& executor, const Resource& kernel, const untyped::Dense& matrix,
                      void* memory) const;

 private:
  std::int64_t stride_for(std::int64_t columns) const;

  const ElementType& type_;
  int tile_columns_;
};

}  // namespace kiln::ops
