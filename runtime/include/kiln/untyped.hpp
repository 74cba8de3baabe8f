// The operands as the library takes them from both interfaces. Programs use the typed views instead.
#pragma once

#include <kiln/kiln.h>

#include <cstdint>
#include <optional>

namespace kiln::untyped {

struct Scalar {
  const void* pointer;
  bool on_device;
};

struct Dense {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t leading_dimension;
  const void* values;
  kiln_datatype type;
  kiln_order order;
  std::int64_t batches = 1;
  std::int64_t batch_stride = 0;
};

/// What preprocessing learned. It affects only the choice of a kernel, so it may be out of date.
struct PatternStatistics {
  /// The mean number of consecutive entries in one row.
  float run_length;
  /// The share of entries whose column occurred shortly before.
  float reuse;
  /// The mean bit length of the distance from the diagonal.
  float distance_bits;
};

/// From one matrix of a batch to the next, in entries or offsets.
struct SparseStrides {
  std::int64_t values = 0;
  std::int64_t indices = 0;
  std::int64_t offsets = 0;
};

struct Sparse {
  kiln_format format;
  std::int64_t rows;
  std::int64_t columns;
  /// For ELL, those of a row.
  std::int64_t entries;
  /// The row indices of COO, or the offsets of CSR and CSC. The other formats have only `indices`.
  const void* outer;
  const void* indices;
  void* values;
  kiln_datatype type;
  kiln_indextype outer_type;
  kiln_indextype index_type;
  kiln_index_base base;
  std::int64_t batches = 1;
  SparseStrides batch_strides{};
  std::optional<PatternStatistics> statistics{};
};

struct Sddmm {
  kiln_operation op_a;
  kiln_operation op_b;
  Scalar alpha;
  const Dense& a;
  const Dense& b;
  Scalar beta;
  const Sparse& c;
  kiln_datatype compute_type;
};

struct Bsr {
  std::int64_t block_rows;
  std::int64_t block_columns;
  std::int64_t blocks;
  std::int64_t block_dim;
  const void* row_offsets;
  const void* column_indices;
  const void* values;
  kiln_datatype type;
  kiln_indextype index_type;
  kiln_direction direction;
  kiln_index_base base;
};

struct Bsrmm {
  kiln_operation op_b;
  Scalar alpha;
  const Bsr& a;
  const Dense& b;
  Scalar beta;
  /// Its values are written.
  const Dense& c;
};

/// op(A), of which only one triangle counts.
struct Triangle {
  Bsr matrix;
  kiln_fill_mode fill;
  kiln_diag_type diagonal;
  kiln_operation operation;
};

struct Bsrsm {
  const Triangle& a;
  Scalar alpha;
  kiln_operation op_b;
  const Dense& b;
  kiln_operation op_x;
  /// Its values are written.
  const Dense& x;
};

enum class Reduction { dot, dotc, asum, nrm2, iamax, iamin };

struct Vectors {
  /// The first, or with `by_pointers` a device array of pointers to all.
  const void* values;
  kiln_datatype type;
  std::int64_t length;
  std::int64_t increment;
  std::int64_t count = 1;
  std::int64_t stride = 0;
  bool by_pointers = false;
};

struct Results {
  void* values;
  /// Of each, which tells a narrow index from a wide one, and an f64 sum of f32 from an f32 one.
  int bytes;
  bool on_device;
};

/// `y` is `x` for a reduction that has none.
void reduce(kiln_handle handle, Reduction reduction, const Vectors& x, const Vectors& y,
            const Results& results);
void bsrsm_analysis(kiln_handle handle, kiln_mat_info info, const Triangle& a);
void bsrsm(kiln_handle handle, kiln_mat_info info, const Bsrsm& call);
std::optional<std::int64_t> bsrsm_zero_pivot(kiln_handle handle, kiln_mat_info info);
void bsrmm(kiln_handle handle, const Bsrmm& call);
void sddmm(kiln_handle handle, const Sddmm& call);
void sddmm_preprocess(kiln_handle handle, Sparse& c);

}  // namespace kiln::untyped
