// Random calls under random legal configs.
#include "runtime/ops/sddmm_tiling.hpp"
#include "runtime/ops/sparse.hpp"
#include "tests/support/random_operands.hpp"

namespace kiln::test {
namespace {

struct Entry {
  int row = -2;
  int column = -2;

  bool is_padding() const { return row < 0 || column < 0; }
};

class RandomSddmm : RandomOperands {
 public:
  RandomSddmm() : RandomOperands(element_type_at(between(0, element_types.size() - 1))) {}

  void check() {
    const int k = is_long_
                      ? 40'000
                      : one_of({between(0, 9), 8 * between(1, 20), between(10, 300), one_of({33, 39, 65, 79}),
                                one_of({32, 64, 128, 256, 512}), rows_ > 40 ? 0 : 4 * between(256, 600)});
    DenseOperand a =
        dense(rows_, k, any_operation(), between(0, 2) != 0, not_a_number, {}, one_of({1, batches_}));
    DenseOperand b =
        dense(k, columns_, any_operation(), between(0, 2) == 0, not_a_number, {}, one_of({1, batches_}));
    draw_patterns(is_long_ ? 12 : (k > 64 ? 300 : 2500) / batches_);
    const Buffer<char> outer = indices(outer_, outer_type_);
    const Buffer<char> inner = indices(inner_, index_type_);

    Array scalars = factors();
    const Number alpha = scalars.values()[0];
    const Number beta = scalars.values()[1];
    const ElementType& value_type = between(0, 1) == 0 ? type_ : type_.compute();
    std::vector<Number> old = integers(entries_.size());
    for (std::size_t i = 0; i < old.size(); ++i)
      if (beta == 0.0 && !entries_[i].is_padding()) old[i] = not_a_number;
    Array values = array(old, value_type);

    untyped::Sparse c{
        format_,      rows_,        columns_,      format_ == kiln_format_ell ? count_ / rows_ : count_,
        outer.data(), inner.data(), values.data(), value_type.datatype,
        outer_type_,  index_type_,  base_,         batches_,
        strides_};
    if (between(0, 2) == 0) untyped::sddmm_preprocess(handle_.get(), c);
    const untyped::Sddmm call{a.operation,
                              b.operation,
                              {scalars.data(), true},
                              a.matrix,
                              b.matrix,
                              {scalars.data(1), true},
                              c,
                              type_.compute().datatype};
    force_any_config(ops::sddmm::problem_of(call));
    untyped::sddmm(handle_.get(), call);

    std::vector<Number> expected = values.values();
    for (std::size_t i = 0; i < entries_.size(); ++i) {
      if (entries_[i].is_padding()) continue;
      const auto batch = static_cast<int>(static_cast<std::int64_t>(i) / strides_.values);
      Number sum = 0;
      for (int j = 0; j < k; ++j) sum += a.at(entries_[i].row, j, batch) * b.at(j, entries_[i].column, batch);
      expected[i] = rounded(value_type, alpha * sum + (beta == 0.0 ? 0 : beta * expected[i]));
    }
    RC_ASSERT(values.download() == expected);
  }

 private:
  /// Some have a few full rows among many empty ones.
  std::vector<Entry> draw_entries() {
    std::vector<Entry> entries(static_cast<std::size_t>(count_));
    const int spacing = one_of({1, 1, 7, 1000});
    const bool has_padding = between(0, 2) == 0;
    for (int i = 0; Entry& entry : entries) {
      entry = {below(rows_), below(columns_)};
      int& line = format_ == kiln_format_csc ? entry.column : entry.row;
      line = format_ == kiln_format_ell ? i++ % rows_ : line / spacing * spacing;
    }
    if (has_offsets(format_) || (format_ != kiln_format_ell && between(0, 2) != 0))
      std::ranges::sort(entries, {}, format_ == kiln_format_csc ? &Entry::column : &Entry::row);
    if (has_padding && has_offsets(format_)) {
      std::fill(entries.begin() + below(count_), entries.end(), Entry());
    } else if (has_padding) {
      for (Entry& entry : entries)
        if (below(8) == 0) (format_ != kiln_format_ell && below(2) == 0 ? entry.row : entry.column) = -2;
    }
    return entries;
  }

  void add_indices(const std::vector<Entry>& entries) {
    const bool by_columns = format_ == kiln_format_csc;
    for (const Entry entry : entries) {
      if (format_ == kiln_format_coo) outer_.push_back(entry.row);
      if (format_ == kiln_format_coo_aos) inner_.push_back(entry.row);
      inner_.push_back(by_columns ? entry.row : entry.column);
    }
    for (int line = 0; has_offsets(format_) && line <= lines(); ++line)
      outer_.push_back(static_cast<int>(std::ranges::count_if(entries, [&](Entry entry) {
        return !entry.is_padding() && (by_columns ? entry.column : entry.row) < line;
      })));
  }

  void draw_patterns(int most_entries) {
    count_ = between(1, most_entries);
    if (format_ == kiln_format_ell) count_ = rows_ * (count_ / rows_ + 1);
    const int stride = count_ + (batches_ > 1 ? between(0, 3) : 0);
    const bool is_shared = between(0, 1) == 0;
    strides_ = {stride, is_shared ? 0 : stride, is_shared ? 0 : lines() + 1};
    std::vector<Entry> entries;
    for (int batch = 0; batch < batches_; ++batch) {
      if (batch == 0 || !is_shared) {
        entries = draw_entries();
        entries.resize(static_cast<std::size_t>(stride));
        add_indices(entries);
      }
      entries_.append_range(entries);
    }
  }

  int lines() const { return format_ == kiln_format_csc ? columns_ : rows_; }

  void force_any_config(Problem problem) {
    namespace trait = ops::sddmm::trait;
    RC_ASSERT(
        space_of(problem).admit(problem.operation->to_text(space_of(problem).default_config())).has_value());
    // Long walks, packing and strips are legal only for some patterns, but must be right for any.
    problem.traits[trait::entries] = ops::sddmm::entry_buckets.last;
    problem.traits[trait::reuse] = 1;
    problem.traits[trait::row_length] = ops::sddmm::row_length_buckets.last;
    problem.traits[trait::pattern] = ops::sddmm::clustered;
    const Space space = space_of(problem);
    std::vector<Config> configs = space.configs();
    // Matrix instructions have few of the configs, and would hardly be drawn.
    const auto is_plain = [](const Config& config) {
      return knobs_of<ops::sddmm::Knobs>(config).matrix == 0;
    };
    if (!std::ranges::all_of(configs, is_plain) && between(0, 2) != 0) std::erase_if(configs, is_plain);
    // The same goes for tiles that are fitted to k.
    const auto is_usual = [](const Config& config) {
      return std::has_single_bit(static_cast<unsigned>(knobs_of<ops::sddmm::Knobs>(config).steps));
    };
    if (!std::ranges::all_of(configs, is_usual)) std::erase_if(configs, is_usual);
    force(space, any_of(configs));
  }

  const kiln_format format_ = static_cast<kiln_format>(between(0, format_names.size() - 1));
  const kiln_indextype outer_type_ =
      has_offsets(format_) && between(0, 1) == 0 ? kiln_indextype_i64 : index_type_;
  const int batches_ = one_of({1, 1, 3});
  const bool is_long_ = between(0, 11) == 1;
  /// So many that finding a row takes several rounds.
  const int rows_ = is_long_ ? 3 : one_of({between(1, 40), between(1, 40), between(41, 1500)});
  const int columns_ = is_long_ ? 2 : between(1, rows_ > 40 ? 1500 : 40);
  /// Of one batch.
  int count_ = 0;
  untyped::SparseStrides strides_;
  /// One for each of C's values, and the gaps between batches.
  std::vector<Entry> entries_;
  std::vector<int> outer_;
  std::vector<int> inner_;
};

class SddmmProperty : public EachWave {};
KILN_FOR_EACH_WAVE(SddmmProperty);

TEST_P(SddmmProperty, EveryLegalConfigMatchesTheReference) {
  const ScopedVariable cache("KILN_CACHE", "off");
  EXPECT_TRUE(rc::check([] { RandomSddmm().check(); }));
}

}  // namespace
}  // namespace kiln::test
