// Facts about the sparse formats, and their checks.
#pragma once

#include "runtime/ops/operands.hpp"

namespace kiln {

/// In the order of `kiln_format`.
inline constexpr std::array format_names{"coo", "coo_aos", "csr", "csc", "ell"};

inline const char* name_of(kiln_format format) { return format_names[static_cast<std::size_t>(format)]; }
inline bool has_offsets(kiln_format format) { return format == kiln_format_csr || format == kiln_format_csc; }

/// Of one batch, padding included.
inline std::int64_t stored_entries(const untyped::Sparse& matrix) {
  return matrix.format == kiln_format_ell ? matrix.rows * matrix.entries : matrix.entries;
}

/// The largest count that indices of the type can reach.
inline std::int64_t reach_of(kiln_indextype type, kiln_index_base base) {
  return type == kiln_indextype_i32 ? (std::int64_t{1} << 31) - base : INT64_MAX;
}

/// Throws the status that the contract gives, naming the operand.
void check_sparse(const untyped::Sparse& matrix, const char* name);

}  // namespace kiln
