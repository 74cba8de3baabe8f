#pragma once

#include <kiln/untyped.hpp>

#include "runtime/engine/executor.hpp"
#include "runtime/engine/operation.hpp"

namespace kiln::ops::bsrmm {

namespace trait {
enum : std::size_t { type, index, block, a, b, c, align, n, rows, row_length, reuse };
}

/// With fewer blocks than this in the mean block column, work on all of B costs more than it saves.
constexpr std::int64_t least_reuse = 3;

constexpr Buckets n_buckets{1, 1024, 1};
constexpr Buckets row_buckets{1 << 6, 1 << 22, 2};
constexpr Buckets row_length_buckets{1, 1024, 2};

const Operation& operation();

/// Of a checked call. It reads no operand, so it needs no GPU.
Problem problem_of(const untyped::Bsrmm& call);

void run(Executor& executor, const untyped::Bsrmm& call);

}  // namespace kiln::ops::bsrmm
