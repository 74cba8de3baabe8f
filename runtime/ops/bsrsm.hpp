#pragma once

#include "runtime/engine/operation.hpp"
#include "runtime/ops/bsrsm_info.hpp"
#include "runtime/ops/operands.hpp"

namespace kiln::ops::bsrsm {

/// `triangle` and `a` are those of op(A). `width` is the rows in the mean level.
namespace trait {
enum : std::size_t { type, block, triangle, a, x, align, n, rows, levels, width, row_length, longest_row };
}

constexpr Buckets n_buckets{1, 256, 1};
/// They only tell whether X fits in shared memory.
constexpr Buckets row_buckets{1 << 8, 1 << 16, 1};
constexpr Buckets level_buckets{4, 1 << 12, 2};
constexpr Buckets width_buckets{1, 1 << 16, 2};
constexpr Buckets length_buckets{1, 256, 1};

const Operation& operation();

/// Of a checked call. It reads no operand, so it needs no GPU.
Problem problem_of(const untyped::Bsrsm& call, const Levels& levels);

/// All but the pattern itself.
void check(const untyped::Triangle& a);
void analyse(Executor& executor, Info& info, const untyped::Triangle& a);
void run(Executor& executor, const Info& info, const untyped::Bsrsm& call);

}  // namespace kiln::ops::bsrsm
