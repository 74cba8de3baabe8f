// What the library passes to the SDDMM kernels. The library includes this file too.
#pragma once

#include "common/scalar_argument.hpp"

namespace kiln::sddmm_kernels {

struct CooPattern {
  const void* row_indices;
  const void* column_indices;
  /// No more than the indices can reach, so that a negative index, read as unsigned, lies beyond them.
  long long rows;
  long long columns;
  long long entries;
  int base;
};

/// The rows of op(A) or the columns of op(B): vectors of k elements.
struct Vectors {
  const void* values;
  /// Between vectors if their elements are contiguous, else between their elements.
  long long stride;
};

struct ProductArguments {
  CooPattern pattern;
  Vectors a;
  Vectors b;
  void* values;
  long long k;
  ScalarArgument alpha;
  ScalarArgument beta;
  /// These two cover a conjugated B as well, since a * conj(b) is conj(conj(a) * b).
  bool conjugate_a;
  bool conjugate_sum;
};

/// How far back an entry looks for its own column: about the vectors that a first-level cache holds.
constexpr int reuse_window = 256;

/// Zero before the launch.
struct PatternTotals {
  /// Counted from the end, so that zero means none and the maximum is the first.
  unsigned long long first_bad_entry;
  unsigned long long row_runs;
  unsigned long long samples;
  unsigned long long reused_samples;
  /// The bit lengths of the samples' distances from the diagonal.
  unsigned long long distance_bits;
};

struct AnalysisArguments {
  CooPattern pattern;
  PatternTotals* totals;
};

}  // namespace kiln::sddmm_kernels
