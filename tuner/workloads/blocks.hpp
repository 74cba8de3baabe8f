// What the workloads on block matrices share.
#pragma once

#include <kiln/error.hpp>

#include "tuner/patterns/pattern.hpp"
#include "tuner/workloads/arrays.hpp"
#include "tuner/workloads/request.hpp"

namespace kiln::tuner {

/// Of the dense operands.
constexpr std::int64_t most_columns = 1 << 24;

inline std::int64_t n_of(const Request& request) { return whole_number(request, "n", 0, most_columns); }
inline std::int64_t block_of(const Request& request) {
  return whole_number(request, "block", 1, largest_block);
}

inline Flag block_flag() { return {"block", "4", "The dimension of the block that each entry stands for"}; }
inline Flag block_order_flag() { return {"a-order", "row", "How A's blocks are stored", {"row", "column"}}; }

/// Each entry of the pattern is a block of A, in the order of A's arrays.
struct BlockMatrix {
  std::shared_ptr<const Pattern> pattern;
  untyped::Bsr a;

  /// Without arrays, but with the alignment that the values will have.
  static BlockMatrix shaped(std::shared_ptr<const Pattern> by_rows, const Request& request) {
    const untyped::Bsr shape{by_rows->rows,
                             by_rows->columns,
                             std::ssize(by_rows->entries),
                             block_of(request),
                             nullptr,
                             nullptr,
                             misalignment_of(request),
                             type_of(request).datatype,
                             index_type_of(request),
                             request.at("a-order") == "row" ? kiln_direction_row : kiln_direction_column,
                             kiln_index_base_zero};
    return {std::move(by_rows), shape};
  }

  void upload_pattern(Arrays& arrays) {
    a.row_offsets =
        arrays.add_indices("the row offsets", a.index_type, pattern->row_offsets(), std::identity());
    a.column_indices =
        arrays.add_indices("the column indices", a.index_type, pattern->entries, &Entry::column);
  }

  /// Where A's values hold an element of a block.
  std::int64_t place_in_a(std::int64_t block, std::int64_t row, std::int64_t column) const {
    if (a.direction == kiln_direction_column) std::swap(row, column);
    return (block * a.block_dim + row) * a.block_dim + column;
  }
};

/// Of A and of two dense operands, one of them twice. It is known before anything is generated.
inline double block_operand_bytes(const Request& request) {
  const auto dim = static_cast<double>(block_of(request));
  const auto [rows, columns, blocks] = pattern_size(request.at("matrix"));
  return (blocks * dim + (2 * rows + columns) * static_cast<double>(n_of(request))) * dim *
             type_of(request).bytes +
         (rows + blocks) * index_bytes(index_type_of(request));
}

using MatDescriptor = std::unique_ptr<kiln_mat_data, decltype(&kiln_destroy_mat_descr)>;

inline MatDescriptor new_descriptor() {
  kiln_mat_descr descriptor = nullptr;
  check(kiln_create_mat_descr(&descriptor));
  return {descriptor, kiln_destroy_mat_descr};
}

}  // namespace kiln::tuner
