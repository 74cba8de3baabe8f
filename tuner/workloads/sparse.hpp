// A pattern in any of the sparse formats.
#pragma once

#include "runtime/ops/sparse.hpp"
#include "tuner/patterns/pattern.hpp"
#include "tuner/workloads/arrays.hpp"

namespace kiln::tuner {

/// Stands for a place in ELL that holds no entry.
constexpr Entry padding_entry{-1, -1};

/// The entries of ELL's longest row.
std::int64_t width_of(const Pattern& pattern);
/// The pattern with one entry for each of the format's values, in their order.
std::shared_ptr<const Pattern> arranged(std::shared_ptr<const Pattern> pattern, kiln_format format);
/// Gives each batch of the matrix the indices of an arranged pattern, at the strides that it sets.
void upload_indices(const Pattern& pattern, untyped::Sparse& matrix, Arrays& arrays);

using SparseDescriptor = std::unique_ptr<kiln_spmat_data, decltype(&kiln_destroy_spmat_descr)>;

SparseDescriptor describe(const untyped::Sparse& matrix);

}  // namespace kiln::tuner
