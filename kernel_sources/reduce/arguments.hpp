// The library includes this file too.
#pragma once

namespace kiln::reduce_kernels {

struct Operand {
  /// The first vector, or an array of pointers to all.
  const void* values;
  long long stride;
  long long increment;
};

/// No total has more words of 8 bytes.
constexpr int most_total_words = 3;

struct Arguments {
  Operand x;
  Operand y;
  long long n;
  long long batch;
  /// In device memory, or for a single result a mailbox of the host's.
  void* results;
  /// All ones, before and after: a ticket counter for each vector, then a total for each part.
  unsigned long long* board;
  /// The thread blocks that share a vector.
  unsigned parts;
  bool is_mailed;
  bool is_conjugated;
  bool has_narrow_indices;
};

}  // namespace kiln::reduce_kernels
