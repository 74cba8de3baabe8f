#pragma once

#include <span>

#include "runtime/engine/executor.hpp"
#include "runtime/ops/operands.hpp"

namespace kiln::ops {

/// The step of an operation that copies dense operands to aligned rows.
class Packer {
 public:
  /// Beyond this the grid would be too wide.
  static constexpr std::int64_t most_columns = 1 << 22;
  /// Of the packed rows.
  static constexpr int alignment = widest_access;

  /// `columns` is a power of two, and about the most that it will get.
  Packer(const ElementType& type, std::int64_t columns);

  KernelSource source() const;
  /// Bounds the workspace: so many columns of so many rows take a few L2 caches. It may be none.
  std::int64_t affordable_columns(std::int64_t rows, const DeviceInfo& device) const;
  /// What the result of packing so many rows takes.
  std::size_t bytes(std::int64_t rows, std::int64_t columns) const;
  /// Replaces one or two matrices, of as many columns, by copies in `memory` whose rows are padded with
  /// zeros.
  void pack(Executor& executor, const Resource& kernel, std::span<untyped::Dense* const> matrices,
            void* memory) const;

 private:
  std::int64_t stride_for(std::int64_t columns) const;

  const ElementType& type_;
  int tile_columns_;
};

}  // namespace kiln::ops
