// Random calls under random legal configs.
#include "runtime/ops/bsrmm_tiling.hpp"
#include "tests/support/random_operands.hpp"

namespace kiln::test {
namespace {

namespace op = ops::bsrmm;

class RandomBsrmm : RandomOperands {
 public:
  RandomBsrmm() : RandomOperands(element_type_at(between(0, element_types.size() - 1))) {}

  void check(bool is_staged) {
    const int least_dim = is_staged ? 4 : 1;
    dim_ = one_of({between(least_dim, 9), between(least_dim, 9), one_of({4, 8, 16, 24, 32, 64}),
                   one_of({8, 16, 32}), between(10, 40), one_of({12, 48, 71, 128, 130})});
    const int n = one_of({between(0, 4), between(1, 20), 8 * between(1, 5), 8 * between(1, 1 + 160 / dim_),
                          between(17, 20 + 600 / dim_)});
    const int block_rows = between(1, 1 + std::min(200, 4000 / (n + 8)) / dim_);
    const int block_columns = between(1, 1 + 40 / dim_);
    draw_pattern(block_rows, block_columns);
    const Buffer<char> row_offsets = indices(offsets_);
    const Buffer<char> column_indices = indices(columns_);
    Array values = array(integers(columns_.size() * static_cast<std::size_t>(dim_ * dim_)));
    const untyped::Bsr a{block_rows,
                         block_columns,
                         std::ssize(columns_),
                         dim_,
                         row_offsets.data(),
                         column_indices.data(),
                         values.data(),
                         type_.datatype,
                         index_type_,
                         direction_,
                         base_};

    Array scalars = factors();
    const Number alpha = scalars.values()[0];
    const Number beta = scalars.values()[1];
    DenseOperand b = dense(block_columns * dim_, n, any_operation(), between(0, 1) == 0, not_a_number);
    DenseOperand c = dense(block_rows * dim_, n, kiln_operation_none, between(0, 1) == 0, 77,
                           beta == 0.0 ? std::optional<Number>(not_a_number) : std::nullopt);
    const untyped::Bsrmm call{b.operation, {scalars.data(), true},  a,
                              b.matrix,    {scalars.data(1), true}, c.matrix};
    force_any_config(op::problem_of(call), is_staged);
    untyped::bsrmm(handle_.get(), call);

    std::vector<Number> expected = c.array.values();
    for (int row = 0; row < c.matrix.rows; ++row) {
      const std::vector<Number> of_a = expanded_row(values.values(), row, block_columns);
      for (int column = 0; column < n; ++column) {
        Number sum = 0;
        for (int k = 0; k < std::ssize(of_a); ++k) sum += of_a[static_cast<std::size_t>(k)] * b.at(k, column);
        Number& element = expected[c.place(row, column)];
        element = rounded(type_, alpha * sum + (beta == 0.0 ? 0 : beta * element));
      }
    }
    RC_ASSERT(c.array.download() == expected);
  }

 private:
  /// Columns come in any order and may repeat, which lets a row be huge in a narrow matrix.
  void draw_pattern(int block_rows, int block_columns) {
    const int usual = one_of({1, 3, 3 + 40 / dim_});
    const int huge_row = between(0, 2) == 0 ? -1 : below(block_rows);
    for (int row = 0; row < block_rows; ++row) {
      const bool is_huge = row == huge_row || (huge_row >= 0 && below(40) == 0);
      for (int left = is_huge ? 2 + (100 + below(500)) / dim_ : below(usual + 1); left > 0; --left)
        columns_.push_back(below(block_columns));
      offsets_.push_back(static_cast<int>(columns_.size()));
    }
  }

  std::vector<Number> expanded_row(const std::vector<Number>& values, int row, int block_columns) const {
    std::vector<Number> expanded(static_cast<std::size_t>(block_columns * dim_));
    const int* blocks = offsets_.data() + row / dim_;
    for (int block = blocks[0]; block < blocks[1]; ++block) {
      for (int k = 0; k < dim_; ++k) {
        const int within = direction_ == kiln_direction_row ? row % dim_ * dim_ + k : k * dim_ + row % dim_;
        expanded.begin()[columns_.begin()[block] * dim_ + k] += values.begin()[block * dim_ * dim_ + within];
      }
    }
    return expanded;
  }

  /// Each of the algorithm's two products is as likely, however few configs it has.
  void force_any_config(Problem problem, bool is_staged) {
    const Config usual = space_of(problem).default_config();
    RC_ASSERT(space_of(problem).admit(problem.operation->to_text(usual)).has_value());
    // Long rounds and packing are legal only for many blocks, but must be right for any number.
    problem.traits[op::trait::reuse] = 1;
    problem.traits[op::trait::row_length] = op::row_length_buckets.last;
    const Space space = space_of(problem);
    std::vector<Config> by_product[2];
    for (const Config& config : space.configs())
      if (const auto knobs = knobs_of<op::Knobs>(config); (knobs.stages > 1) == is_staged)
        by_product[knobs.matrix].push_back(config);
    const int product = by_product[0].empty() || (!by_product[1].empty() && between(0, 1) == 1) ? 1 : 0;
    force(space, by_product[product].empty() ? usual : any_of(by_product[product]));
  }

  const kiln_direction direction_ = one_of({kiln_direction_row, kiln_direction_column});
  int dim_ = 0;
  std::vector<int> offsets_{0};
  std::vector<int> columns_;
};

class BsrmmProperty : public EachWave {
  ScopedVariable cache_{"KILN_CACHE", "off"};
};
KILN_FOR_EACH_WAVE(BsrmmProperty);

TEST_P(BsrmmProperty, EveryDirectConfigMatchesTheReference) {
  EXPECT_TRUE(rc::check([] { RandomBsrmm().check(false); }));
}

TEST_P(BsrmmProperty, EveryStagedConfigMatchesTheReference) {
  EXPECT_TRUE(rc::check([] { RandomBsrmm().check(true); }));
}

}  // namespace
}  // namespace kiln::test
