// A triangular system that is safe to solve, and its solution on the CPU.
#pragma once

#include <numeric>

#include "tuner/workloads/bsrsm.hpp"

namespace kiln::tuner {

/// Random values whose diagonal outweighs each row and column of either triangle, so errors do not grow.
template <class T>
std::vector<T> dominant_values(const BsrsmOperands& operands, Random& random) {
  const std::vector<Entry>& entries = operands.pattern->entries;
  const std::int64_t dim = operands.a.block_dim;
  std::vector<std::int64_t> neighbours(static_cast<std::size_t>(operands.a.block_rows));
  for (const Entry entry : entries) {
    if (!operands.is_in_triangle(entry.row, entry.column)) continue;
    ++neighbours.begin()[entry.row];
    ++neighbours.begin()[entry.column];
  }
  std::vector<T> values = random_values<T>(operands.a.blocks * dim * dim, random);
  auto value = values.begin();
  for (const Entry entry : entries) {
    const std::int64_t most = std::max(neighbours.begin()[entry.row], neighbours.begin()[entry.column]);
    const auto scale = static_cast<decltype(std::real(T{}))>(0.5 / static_cast<double>(most * dim));
    for (const auto end = value + dim * dim; value != end; ++value) *value *= scale;
    if (entry.row != entry.column) continue;
    for (std::int64_t row = 0; row < dim; ++row)
      value[row * (dim + 1) - dim * dim] =
          narrow<T>({1.5 + random.signed_unit() / 2, random.signed_unit() / 2});
  }
  return values;
}

/// Substitution in double precision, for one column at a time.
template <class T>
class Substitution {
 public:
  Substitution(const BsrsmOperands& operands, const std::vector<T>& a) : operands_(operands), a_(a) {}

  /// Every column, or of a large system a sample that meets every lane.
  Reference reference(const std::vector<T>& b) {
    const std::int64_t m = operands_.x.rows;
    const std::int64_t n = operands_.x.columns;
    const bool by_rows = operands_.x.order == kiln_order_row;
    const std::int64_t spacing =
        std::max(std::ssize(a_) * n / most_reference_products, m * n / most_reference_elements) | 1;
    Reference reference{&element_type(operands_.a.type)};
    for (std::int64_t column = n - 1; column >= 0; column -= spacing) {
      const auto place = [&](std::int64_t row) {
        return static_cast<std::size_t>(by_rows ? row * n + column : column * m + row);
      };
      for (std::int64_t row = 0; row < m; ++row) {
        const Wide right_side = BsrsmOperands::alpha * widen(b[place(row)]);
        unknown(row) = {right_side, size_of(right_side), 0};
      }
      solve();
      for (std::int64_t row = 0; row < m; ++row) {
        reference.elements.push_back({place(row), unknown(row).value, unknown(row).magnitude});
        reference.terms = std::max(reference.terms, unknown(row).terms);
      }
    }
    std::ranges::sort(reference.elements, {}, &Expected::element);
    return reference;
  }

 private:
  using Wide = decltype(widen(T{}));

  struct Unknown {
    Wide value;
    double magnitude;
    std::int64_t terms;
  };

  Unknown& unknown(std::int64_t row) { return unknowns_[static_cast<std::size_t>(row)]; }

  /// A's rows gather their sums. Transposed, they are columns, and scatter what has been solved.
  void solve() {
    const bool is_plain = operands_.operation == kiln_operation_none;
    const bool is_forward = is_plain == (operands_.fill == kiln_fill_mode_lower);
    for (std::int64_t done = 0, m = operands_.x.rows; done < m; ++done) {
      const std::int64_t row = is_forward ? done : m - 1 - done;
      Wide pivot = 1;
      const auto substitute = [&](bool is_wanted) {
        for_elements_of(row, [&](std::int64_t column, Wide element) {
          if (column == row && operands_.diagonal == kiln_diag_type_non_unit) pivot = element;
          if (column != row && is_wanted)
            subtract(unknown(is_plain ? row : column), element, unknown(is_plain ? column : row));
        });
      };
      substitute(is_plain);
      unknown(row).value /= pivot;
      unknown(row).magnitude /= std::abs(pivot);
      if (!is_plain) substitute(true);
    }
  }

  static void subtract(Unknown& sum, Wide element, const Unknown& solved) {
    sum.value -= element * solved.value;
    sum.magnitude += size_of(element) * solved.magnitude;
    ++sum.terms;
  }

  void for_elements_of(std::int64_t row, auto visit) const {
    const std::int64_t dim = operands_.a.block_dim;
    const auto [block_row, within] = std::div(row, dim);
    for (std::int64_t block = offsets_.begin()[block_row]; block < offsets_.begin()[block_row + 1]; ++block) {
      const std::int64_t block_column = operands_.pattern->entries.begin()[block].column;
      if (!operands_.is_in_triangle(block_row, block_column)) continue;
      for (std::int64_t k = 0; k < dim; ++k) {
        if (!operands_.is_in_triangle(row, block_column * dim + k)) continue;
        Wide element = widen(a_.begin()[operands_.place_in_a(block, within, k)]);
        if constexpr (is_complex<T>)
          if (operands_.operation == kiln_operation_conjugate_transpose) element = std::conj(element);
        visit(block_column * dim + k, element);
      }
    }
  }

  const BsrsmOperands& operands_;
  const std::vector<T>& a_;
  const std::vector<std::int64_t> offsets_ = operands_.pattern->row_offsets();
  std::vector<Unknown> unknowns_ = std::vector<Unknown>(static_cast<std::size_t>(operands_.x.rows));
};

}  // namespace kiln::tuner
