#include "tuner/workloads/sparse.hpp"

#include <kiln/error.hpp>

namespace kiln::tuner {
namespace {

Pattern transposed(const Pattern& pattern) {
  Pattern result{pattern.name, pattern.columns, pattern.rows, pattern.entries};
  for (Entry& entry : result.entries) std::swap(entry.row, entry.column);
  return result;
}

std::vector<Entry> padded_columns(const Pattern& pattern) {
  const auto rows = static_cast<std::size_t>(pattern.rows);
  std::vector<Entry> places(rows * static_cast<std::size_t>(width_of(pattern)), padding_entry);
  std::vector<std::size_t> filled(rows);
  for (const Entry entry : pattern.entries) {
    const auto row = static_cast<std::size_t>(entry.row);
    places[filled[row]++ * rows + row] = entry;
  }
  return places;
}

}  // namespace

std::int64_t width_of(const Pattern& pattern) {
  const std::vector<std::int64_t> offsets = pattern.row_offsets();
  std::int64_t width = 0;
  for (std::size_t row = 1; row < offsets.size(); ++row)
    width = std::max(width, offsets[row] - offsets[row - 1]);
  return width;
}

std::shared_ptr<const Pattern> arranged(std::shared_ptr<const Pattern> pattern, kiln_format format) {
  const bool is_in_order = format == kiln_format_csr
                               ? std::ranges::is_sorted(pattern->entries, {}, &Entry::row)
                               : format == kiln_format_coo || format == kiln_format_coo_aos;
  if (is_in_order) return pattern;
  auto result = std::make_shared<Pattern>(*pattern);
  if (format == kiln_format_ell) {
    result->entries = padded_columns(*pattern);
  } else {
    std::ranges::sort(result->entries, {}, [&](Entry entry) {
      return format == kiln_format_csr ? entry : Entry{entry.column, entry.row};
    });
  }
  return result;
}

void upload_indices(const Pattern& pattern, untyped::Sparse& matrix, Arrays& arrays) {
  const auto add = [&](const char* name, auto... parts) {
    std::vector<std::int32_t> indices;
    indices.reserve(pattern.entries.size() * sizeof...(parts) * static_cast<std::size_t>(matrix.batches));
    for (std::int64_t batch = 0; batch < matrix.batches; ++batch)
      for (const Entry entry : pattern.entries) (indices.push_back(entry.*parts), ...);
    return arrays.add_indices(name, matrix.index_type, indices, std::identity());
  };
  const auto add_offsets = [&](const Pattern& by_lines) {
    return arrays.add_indices("the offsets", matrix.outer_type, by_lines.row_offsets(), std::identity());
  };
  matrix.batch_strides.indices = std::ssize(pattern.entries);
  if (matrix.format == kiln_format_coo_aos) {
    matrix.indices = add("the indices", &Entry::row, &Entry::column);
  } else if (matrix.format == kiln_format_csc) {
    matrix.outer = add_offsets(transposed(pattern));
    matrix.indices = add("the row indices", &Entry::row);
  } else {
    if (matrix.format == kiln_format_coo) matrix.outer = add("the row indices", &Entry::row);
    if (matrix.format == kiln_format_csr) matrix.outer = add_offsets(pattern);
    matrix.indices = add("the column indices", &Entry::column);
  }
}

SparseDescriptor describe(const untyped::Sparse& matrix) {
  kiln_spmat_descr made = nullptr;
  void* outer = const_cast<void*>(matrix.outer);
  void* indices = const_cast<void*>(matrix.indices);
  const auto create = [&](auto function, auto... arguments) {
    check(function(&made, matrix.rows, matrix.columns, arguments..., matrix.index_type, matrix.base,
                   matrix.type));
  };
  if (matrix.format == kiln_format_coo)
    create(kiln_create_coo_descr, matrix.entries, outer, indices, matrix.values);
  if (matrix.format == kiln_format_coo_aos)
    create(kiln_create_coo_aos_descr, matrix.entries, indices, matrix.values);
  if (matrix.format == kiln_format_ell) create(kiln_create_ell_descr, indices, matrix.values, matrix.entries);
  if (has_offsets(matrix.format))
    create(matrix.format == kiln_format_csr ? kiln_create_csr_descr : kiln_create_csc_descr, matrix.entries,
           outer, indices, matrix.values, matrix.outer_type);
  SparseDescriptor descriptor(made, kiln_destroy_spmat_descr);
  const auto batches = static_cast<int>(matrix.batches);
  const untyped::SparseStrides& strides = matrix.batch_strides;
  if (has_offsets(matrix.format)) {
    check((matrix.format == kiln_format_csr ? kiln_csr_set_strided_batch : kiln_csc_set_strided_batch)(
        made, batches, strides.offsets, strides.values));
  } else {
    check((matrix.format == kiln_format_ell ? kiln_ell_set_strided_batch : kiln_coo_set_strided_batch)(
        made, batches, strides.values));
  }
  return descriptor;
}

}  // namespace kiln::tuner
