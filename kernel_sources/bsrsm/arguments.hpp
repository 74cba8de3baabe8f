// The library includes this file too.
#pragma once

#include "common/scalar_argument.hpp"

namespace kiln::bsrsm_kernels {

/// A block of op(A) off the diagonal.
struct alignas(8) Link {
  /// In A's values.
  int block;
  /// Of the step that solves the block row which this block multiplies.
  int position;
};

/// A block row of op(A). Steps are ordered by level, so a step's links lead to earlier ones.
struct Step {
  /// -1 in the steps that pad a level.
  int row = -1;
  /// The block, or -1 if it is missing.
  int diagonal = -1;
  /// The links to the most recent levels come last.
  int first_link = 0;
  int links = 0;
  /// The position of a step that ends about one level before this one can start, or -1.
  int herald = -1;
};

/// Any number that is not a row.
constexpr unsigned no_pivot = ~0U;

/// Where waves leave solved values for each other.
enum class Exchange {
  /// Global memory.
  global,
  /// Also shared memory, for the waves of the same thread block.
  both,
  /// Only shared memory: one thread block solves all rows of its columns.
  shared
};

/// op(B) or op(X).
struct Strided {
  void* values;
  long long row_stride;
  long long column_stride;
};

struct Arguments {
  const Step* steps;
  const Link* links;
  const void* a;
  Strided b;
  Strided x;
  ScalarArgument alpha;
  /// Both start as all ones.
  unsigned long long* tickets;
  void* board;
  unsigned* pivot;
  long long n;
  unsigned column_groups;
  /// A task is what a wave does at once: one strip of 2^`row_bits` steps, which lie in one level.
  unsigned tasks;
  int row_bits;
  int base;
  bool unit_diagonal;
  bool conjugate_a;
  bool conjugate_b;
  bool conjugate_x;
};

/// What the host has found out about a block row.
struct alignas(16) Placed {
  int level;
  /// Among the rows of its level.
  int rank;
  int first_link;
  /// A row of the level before that it waits for, or -1.
  int parent;
};

/// The positions of a level's rows. Padding follows.
struct Level {
  int first;
  int end;
};

constexpr int table_threads = 128;

struct TableArguments {
  /// The pattern of op(A).
  const void* offsets;
  const void* columns;
  /// Where A has each of that pattern's blocks, or null if in the same place.
  const int* blocks;
  const Placed* placed;
  const Level* levels;
  Link* links;
  Step* steps;
  int rows;
  int level_count;
  int padding_bits;
  int base;
  bool has_wide_indices;
  bool is_upper;
};

constexpr int reset_threads = 256;

struct ResetArguments {
  void* memory;
  /// Of 16 bytes.
  long long pieces;
  unsigned* pivot;
};

}  // namespace kiln::bsrsm_kernels
