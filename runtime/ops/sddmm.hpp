#pragma once

#include <kiln/untyped.hpp>

#include "runtime/engine/executor.hpp"
#include "runtime/engine/operation.hpp"

namespace kiln::ops::sddmm {

namespace trait {
enum : std::size_t {
  format,
  index,
  type,
  a,
  b,
  align,
  strides,
  k,
  k_factor,
  k_fill,
  entries,
  columns,
  row_length,
  reuse,
  batches,
  pattern
};
}

/// To the kernels, CSC is the CSR of the transposed product.
enum Format : int { coo, coo_aos, csr, ell };
enum IndexWidths : int { narrow, wide, wide_offsets };
/// Whether the k elements of an operand's vector lie next to each other.
enum Layout : int { contiguous, strided };
/// Whether k takes at most five eighths of its bucket, and is read in pieces so small that the rest would
/// tell.
enum Fill : int { any_fill, low_fill };
/// `unknown` without preprocessing.
enum PatternKind : int { unknown, scattered, clustered, unsorted };

constexpr Buckets k_buckets{4, 2048, 1};
/// Of all batches together.
constexpr Buckets entry_buckets{1 << 12, 1 << 26, 2};
constexpr Buckets column_buckets{1 << 10, 1 << 24, 2};
constexpr Buckets row_length_buckets{1, 256, 2};

const Operation& operation();

/// The last bucket has longer ones too.
inline std::int64_t longest_k(const Problem& problem) {
  return problem[trait::k_fill] == low_fill ? std::max<std::int64_t>(problem[trait::k] * 5 / 8, 1)
                                            : problem[trait::k];
}

void check(const untyped::Sddmm& call);
/// Of a checked call. It reads no operand, so it needs no GPU.
Problem problem_of(const untyped::Sddmm& call);

void run(Executor& executor, const untyped::Sddmm& call);
void preprocess(Executor& executor, untyped::Sparse& c);

}  // namespace kiln::ops::sddmm
