#pragma once

#include <array>

#include "runtime/engine/executor.hpp"
#include "runtime/ops/bsrsm_schedule.hpp"

namespace kiln::ops::bsrsm {

/// A schedule on the device. It never changes, and is all that a solve knows of the pattern. Freeing it waits
/// for queued solves.
struct Analysed {
  std::int64_t block_rows;
  std::int64_t blocks;
  std::int64_t block_dim;
  Levels levels;
  Resource tables{};

  bsrsm_kernels::Link* links() const { return static_cast<bsrsm_kernels::Link*>(tables.get()); }
  bsrsm_kernels::Step* steps() const {
    return reinterpret_cast<bsrsm_kernels::Step*>(links() + levels.links);
  }
};

/// What a `kiln_mat_info` holds: an analysis for each triangle, plain and transposed, and the latest pivot.
class Info {
 public:
  /// A is checked, but for its pattern. A failure leaves the info as it was.
  void analyse(Executor& executor, const Resource& table_kernel, const untyped::Triangle& a);
  /// Throws if there is none for this triangle, or it was of other sizes or on another device.
  const Analysed& analysis_of(const Executor& executor, const untyped::Triangle& a) const;

  /// On the device, so that a replayed solve sets it too.
  const Resource& pivot() const { return pivot_; }
  std::optional<std::int64_t> zero_pivot(Executor& executor) const;

  void copy_from(const Info& other);

 private:
  void check_device(const Executor& executor) const;

  Device* device_ = nullptr;
  std::array<std::optional<Analysed>, 4> analyses_;
  Resource pivot_;
  /// As the last analysis left it.
  unsigned analysed_pivot_ = bsrsm_kernels::no_pivot;
};

}  // namespace kiln::ops::bsrsm
