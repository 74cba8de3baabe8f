#pragma once

#include "runtime/engine/executor.hpp"
#include "runtime/engine/operation.hpp"
#include "runtime/ops/operands.hpp"

namespace kiln::ops::reduce {

using untyped::Reduction;

namespace trait {
enum : std::size_t { type, sums, elements, vectors, align, n, batch };
}

constexpr Buckets n_buckets{1, 1 << 28, 1};
constexpr Buckets batch_buckets{1, 1 << 24, 2};

constexpr Reduction reductions[] = {Reduction::dot,  Reduction::dotc,  Reduction::asum,
                                    Reduction::nrm2, Reduction::iamax, Reduction::iamin};

constexpr bool has_y(Reduction reduction) {
  return reduction == Reduction::dot || reduction == Reduction::dotc;
}
constexpr bool gives_index(Reduction reduction) {
  return reduction == Reduction::iamax || reduction == Reduction::iamin;
}

struct Call {
  Reduction reduction;
  const untyped::Vectors& x;
  const untyped::Vectors& y;
  const untyped::Results& results;
};

/// Each reduction is an operation of its own.
const Operation& operation(Reduction reduction);

/// Of a checked call. It reads no operand, so it needs no GPU.
Problem problem_of(const Call& call);

void run(Executor& executor, const Call& call);

}  // namespace kiln::ops::reduce
