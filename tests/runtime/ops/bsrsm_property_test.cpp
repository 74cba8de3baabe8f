// Random solves under random legal configs. X is drawn first and pivots are powers of two, so all is exact.
#include <set>

#include "runtime/api/mat_info.hpp"
#include "runtime/ops/bsrsm_tiling.hpp"
#include "tests/support/random_operands.hpp"
#include "tuner/patterns/pattern.hpp"

namespace kiln::test {
namespace {

namespace op = ops::bsrsm;

bool is_finite(Number value) { return std::isfinite(value.real()) && std::isfinite(value.imag()); }

class RandomBsrsm : RandomOperands {
 public:
  RandomBsrsm() : RandomOperands(element_type_at(between(0, compute_type_count - 1))) {}

  void check(op::Exchange exchange) {
    dim_ = one_of({between(1, 4), between(1, 9), between(2, 9), one_of({8, 12, 16, 32}), between(10, 40),
                   one_of({3, 71, 128, 130})});
    n_ = one_of({1, between(0, 4), between(1, 9), between(1, 4 + 120 / dim_)});
    draw_pattern(between(1, 2 + std::min(300, 3000 / (n_ + 4)) / dim_));
    check_solve(exchange);
  }

  void check(const tuner::Pattern& pattern) {
    dim_ = between(1, 2);
    n_ = 1;
    rows_.resize(static_cast<std::size_t>(pattern.rows));
    for (const tuner::Entry entry : pattern.entries) rows_.begin()[entry.row].insert(entry.column);
    check_solve(one_of({op::Exchange::global, op::Exchange::both}));
  }

 private:
  /// Of op(A).
  struct Element {
    int column;
    Number value;
  };

  int block_rows() const { return static_cast<int>(rows_.size()); }

  void draw_pattern(int block_rows) {
    enum Shape { chain, diagonal, scattered, banded, arrow };
    const Shape shape = one_of({chain, diagonal, scattered, scattered, banded, arrow});
    const bool has_gaps = between(0, 3) == 0;
    const int length = one_of({1, 3, 3 + 30 / dim_});
    rows_.resize(static_cast<std::size_t>(block_rows));
    for (int row = 0; row < block_rows; ++row) {
      const auto join = [&](int other) {
        if (other < 0) return;
        rows_.begin()[row].insert(other);
        rows_.begin()[other].insert(row);
      };
      if (shape == chain) join(row - 1);
      if (shape == arrow) join(0), join(block_rows - 1);
      for (int left = shape == banded ? length : 0; left > 0; --left) join(row - 1 - below(2 * length));
      for (int left = shape == scattered ? below(2 * length + 1) : 0; left > 0; --left)
        rows_.begin()[row].insert(below(block_rows));
    }
    for (int row = 0; row < block_rows; ++row) {
      rows_.begin()[row].erase(row);
      if (!has_gaps || below(4) != 0) rows_.begin()[row].insert(row);
    }
  }

  /// Any payload, and often the one that marks a value as not yet solved.
  double any_nan() {
    const auto payload =
        static_cast<std::uint64_t>(below(1 << 26)) << 26 | static_cast<unsigned>(below(1 << 26));
    return std::bit_cast<double>(below(2) == 0
                                     ? ~std::uint64_t{0}
                                     : std::uint64_t{below(2) == 0 ? 0x7ffU : 0xfffU} << 52 | payload | 1);
  }

  Number any_special() {
    const double special = below(3) == 0 ? HUGE_VAL : any_nan();
    return type_.is_complex && below(2) == 0 ? Number(1, special) : Number(special, 0);
  }

  Number any_pivot() {
    if (has_specials_ && below(4 * block_rows() * dim_) == 0) return any_nan();
    if (has_zero_pivots_ && below(block_rows() * dim_) < 2) return 0;
    constexpr Number pivots[] = {1, -1, 2, -0.5, {4, 4}, {-1, 1}};
    return pivots[below(std::ssize(pivots))];
  }

  Number any_element(int row, int column) {
    if (row == column) return diagonal_ == kiln_diag_type_unit ? any_special() : any_pivot();
    if ((column > row) == (fill_ == kiln_fill_mode_lower)) return any_special();
    return has_specials_ && below(8 * block_rows() * dim_ * dim_) == 0 ? any_special()
                                                                       : Number(below(9) - 4, below(9) - 4);
  }

  /// Returns A's values, and notes the elements of op(A) that count.
  std::vector<Number> draw_values() {
    std::vector<Number> values;
    elements_.resize(rows_.size() * static_cast<std::size_t>(dim_));
    pivots_.assign(elements_.size(), diagonal_ == kiln_diag_type_unit ? 1 : 0);
    for (int block_row = 0; block_row < block_rows(); ++block_row) {
      for (const int block_column : rows_.begin()[block_row]) {
        columns_.push_back(block_column);
        for (int at = 0; at < dim_ * dim_; ++at) {
          const int row = block_row * dim_ + (direction_ == kiln_direction_row ? at / dim_ : at % dim_);
          const int column = block_column * dim_ + (direction_ == kiln_direction_row ? at % dim_ : at / dim_);
          note(row, column, rounded(type_, values.emplace_back(any_element(row, column))));
        }
      }
      offsets_.push_back(static_cast<int>(columns_.size()));
    }
    return values;
  }

  void note(int row, int column, Number value) {
    if (operation_ == kiln_operation_conjugate_transpose) value = std::conj(value);
    if (row == column && diagonal_ == kiln_diag_type_non_unit) pivots_.begin()[row] = value;
    if (row == column || (column > row) == (fill_ == kiln_fill_mode_lower)) return;
    if (operation_ != kiln_operation_none) std::swap(row, column);
    elements_.begin()[row].push_back({column, value});
  }

  /// Sets B to suit X, and X to NaN wherever something that is not finite reaches it.
  void plan_column(std::span<Number> x, std::span<Number> b, Number alpha) {
    const bool is_forward = (fill_ == kiln_fill_mode_lower) == (operation_ == kiln_operation_none);
    for (std::size_t done = 0; done < x.size(); ++done) {
      const std::size_t row = is_forward ? done : x.size() - 1 - done;
      x[row] = rounded(type_, x[row]);
      Number sum = (pivots_[row] == 0.0 ? 1 : pivots_[row]) * x[row];
      for (const auto& [column, value] : elements_[row]) sum += value * x.begin()[column];
      b[row] = is_finite(sum) ? sum / alpha : 1;
      if (has_specials_ && below(2 * static_cast<int>(x.size())) == 0) b[row] = any_special();
      if (!is_finite(sum) || !is_finite(b[row])) x[row] = not_a_number;
    }
  }

  std::optional<std::int64_t> lowest_pivot(auto is_bad) const {
    for (int row = 0; diagonal_ == kiln_diag_type_non_unit && row < block_rows() * dim_; ++row)
      if (is_bad(row)) return row / dim_ + base_;
    return std::nullopt;
  }

  static std::vector<Number> with_content(const DenseOperand& operand, const std::vector<Number>& by_columns,
                                          int rows) {
    std::vector<Number> values = operand.array.values();
    for (int at = 0; at < std::ssize(by_columns); ++at) {
      const Number value = by_columns.begin()[at];
      values[operand.place(at % rows, at / rows)] =
          operand.operation == kiln_operation_conjugate_transpose ? std::conj(value) : value;
    }
    return values;
  }

  void check_solve(op::Exchange exchange) {
    Array values = array(draw_values());
    const Buffer<char> offsets = indices(offsets_);
    const Buffer<char> columns = indices(columns_);
    const TriangleView<float> a{
        {{block_rows(), block_rows(), std::ssize(columns_), dim_, offsets.data(), columns.data(),
          values.data(), type_.datatype, index_type_, direction_, base_},
         fill_,
         diagonal_,
         operation_}};
    const Analysis analysis(handle_, a);
    RC_ASSERT(analysis.zero_pivot(handle_) ==
              lowest_pivot([&](int row) { return !rows_.begin()[row / dim_].contains(row / dim_); }));

    const int m = block_rows() * dim_;
    Array alpha = array({one_of<Number>({1, -2, {0.5, 0.5}})});
    std::vector<Number> solution = integers(elements_.size() * static_cast<std::size_t>(n_));
    std::vector<Number> right_side(solution.size());
    for (int column = 0; column < n_; ++column)
      plan_column({solution.begin() + column * m, elements_.size()},
                  {right_side.begin() + column * m, elements_.size()}, alpha.values()[0]);
    const bool is_in_place = between(0, 2) == 0;
    DenseOperand b = dense(m, n_, any_operation(), between(0, 1) == 0, 77);
    b.array.upload(with_content(b, right_side, m));
    DenseOperand other = dense(m, n_, any_operation(), between(0, 1) == 0, 77, not_a_number);
    const DenseOperand& x = is_in_place ? b : other;
    const untyped::Bsrsm call{a.triangle, {alpha.data(), true}, b.operation, b.matrix, x.operation, x.matrix};
    force_any_config(op::problem_of(call, analysis.get()->analysis_of(executor(handle_), a.triangle).levels),
                     exchange);
    untyped::bsrsm(handle_.get(), analysis.get(), call);

    RC_ASSERT(comparable(x.array.download()) == comparable(with_content(x, solution, m)));
    if (n_ > 0)
      RC_ASSERT(analysis.zero_pivot(handle_) ==
                lowest_pivot([&](int row) { return pivots_.begin()[row] == 0.0; }));
  }

  static std::vector<Number> comparable(std::vector<Number> values) {
    std::ranges::replace_if(values, std::not_fn(is_finite), HUGE_VAL);
    return values;
  }

  void force_any_config(Problem problem, op::Exchange exchange) {
    const Config usual = space_of(problem).default_config();
    RC_ASSERT(space_of(problem).admit(problem.operation->to_text(usual)).has_value());
    // A config must be right, and must end, whatever the pattern that it was tuned on.
    if (between(0, 2) == 0) {
      problem.traits[op::trait::longest_row] = one_of({1, 16, 256});
      problem.traits[op::trait::width] = one_of({1, 64, 4096});
      problem.traits[op::trait::n] *= 2;
    }
    const Space space = space_of(problem);
    std::vector<Config> configs = space.configs();
    std::erase_if(configs, [&](const Config& config) {
      return knobs_of<op::Knobs>(config).exchange != static_cast<int>(exchange);
    });
    force(space, configs.empty() ? space.default_config() : any_of(configs));
  }

  const kiln_direction direction_ = one_of({kiln_direction_row, kiln_direction_column});
  const kiln_fill_mode fill_ = one_of({kiln_fill_mode_lower, kiln_fill_mode_upper});
  const kiln_diag_type diagonal_ =
      one_of({kiln_diag_type_non_unit, kiln_diag_type_non_unit, kiln_diag_type_unit});
  const kiln_operation operation_ = any_operation();
  const bool has_specials_ = between(0, 2) == 0;
  const bool has_zero_pivots_ = between(0, 3) == 0;
  int dim_ = 0;
  int n_ = 0;
  std::vector<std::set<int>> rows_;
  std::vector<int> offsets_{0};
  std::vector<int> columns_;
  std::vector<std::vector<Element>> elements_;
  std::vector<Number> pivots_;
};

class BsrsmProperty : public EachWave {
  ScopedVariable cache_{"KILN_CACHE", "off"};

 protected:
  static void check(op::Exchange exchange) {
    EXPECT_TRUE(rc::check([=] {
      const ScopedVariable order("KILN_EMULATOR_SEED", std::to_string(between(0, 3)));
      RandomBsrsm().check(exchange);
    }));
  }
};
KILN_FOR_EACH_WAVE(BsrsmProperty);

TEST_P(BsrsmProperty, EveryConfigOnGlobalMemoryMatchesTheReference) { check(op::Exchange::global); }
TEST_P(BsrsmProperty, EveryConfigOnBothMemoriesMatchesTheReference) { check(op::Exchange::both); }
TEST_P(BsrsmProperty, EveryConfigOfOneThreadBlockMatchesTheReference) { check(op::Exchange::shared); }

TEST_P(BsrsmProperty, Bayer10WithItsMissingPivotsMatchesTheReference) {
  KILN_SKIP_WITHOUT_DATA();
  const tuner::Pattern pattern = tuner::read_matrix_market(data_folder() / "matrices/bayer10.mtx.gz");
  rc::detail::TestParams few = rc::detail::configuration().testParams;
  few.maxSuccess = 4;
  const rc::detail::TestResult result =
      rc::detail::checkTestable([&] { RandomBsrsm().check(pattern); }, rc::detail::TestMetadata(), few);
  EXPECT_TRUE(result.is<rc::detail::SuccessResult>()) << rc::toString(result);
}

}  // namespace
}  // namespace kiln::test
