// What the library passes to the SDDMM kernels. The library includes this file too.
#pragma once

#include "common/scalar_argument.hpp"

namespace kiln::sddmm_kernels {

struct BatchedArray {
  const void* first;
  /// In bytes.
  long long batch_stride;
};

struct Pattern {
  /// An index for each entry, or the offsets of the rows.
  BatchedArray row_indices;
  BatchedArray column_indices;
  /// No more than the indices can reach, so that a negative index, read as unsigned, lies beyond them.
  long long rows;
  long long columns;
  long long entries;
  /// The entries of a row of ELL.
  int width;
  int base;
};

/// The rows of op(A) or the columns of op(B): vectors of k elements.
struct Vectors {
  BatchedArray values;
  /// In bytes: between vectors if their elements are contiguous, else between their elements.
  long long stride;
};

/// An array that the thread blocks use roughly in their order, each its share.
struct Streamed {
  const void* first;
  unsigned long long bytes;
  unsigned share;
};

constexpr int streamed_arrays = 4;

struct ProductArguments {
  Pattern pattern;
  /// Of a grid too large for one launch.
  long long first_block;
  long long first_batch;
  Vectors a;
  Vectors b;
  long long k;
  BatchedArray values;
  ScalarArgument alpha;
  ScalarArgument beta;
  /// With k cut into slices, the sums so far. Every slice but the first reads them; the last writes C
  /// instead.
  void* partial_sums;
  bool is_first_slice;
  bool is_last_slice;
  /// These two cover a conjugated B as well, since a * conj(b) is conj(conj(a) * b).
  bool conjugate_a;
  bool conjugate_sum;
  /// Whether C has the type of the sums, where A and B have 16 bits.
  bool has_wide_values;
  /// A thread block prefetches the shares of the one that is this many after it.
  unsigned lead;
  Streamed streamed[streamed_arrays];
};

/// The columns of a strip whose products wait in shared memory for their entries.
constexpr int strip_window = 64;

/// How far back an entry looks for its own column: about the vectors that a first-level cache holds.
constexpr int reuse_window = 256;
constexpr int analysis_threads = 256;

/// Zero before the launch.
struct PatternTotals {
  /// Both count back from the end of the last batch, so that zero means none and the maximum is the first.
  unsigned long long first_bad_entry;
  unsigned long long first_bad_offset;
  /// Without padding.
  unsigned long long entries;
  unsigned long long row_runs;
  unsigned long long samples;
  unsigned long long reused_samples;
  /// The bit lengths of the samples' distances from the diagonal.
  unsigned long long distance_bits;
};

struct AnalysisArguments {
  Pattern pattern;
  /// Those with a pattern of their own.
  long long batches;
  PatternTotals* totals;
};

}  // namespace kiln::sddmm_kernels
