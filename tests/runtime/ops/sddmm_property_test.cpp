// Random calls under random legal configs.
#include "runtime/ops/sddmm.hpp"
#include "tests/support/random_operands.hpp"

namespace kiln::test {
namespace {

class RandomSddmm : RandomOperands {
 public:
  RandomSddmm() : RandomOperands(element_type_at(between(0, compute_type_count - 1))) {}

  void check() {
    const int rows = between(1, 40);
    const int columns = between(1, 40);
    const int k = one_of({between(0, 9), 4 * between(1, 40), between(10, 300),
                          one_of({32, 64, 128, 256, 512}), 4 * between(256, 600)});
    DenseOperand a = dense(rows, k, any_operation(), between(0, 3) != 0, not_a_number);
    DenseOperand b = dense(k, columns, any_operation(), between(0, 3) == 0, not_a_number);

    const std::vector<Entry> entries = random_entries(rows, columns, k);
    const Buffer<char> row_indices = indices_of(entries, &Entry::first);
    const Buffer<char> column_indices = indices_of(entries, &Entry::second);
    Array scalars = factors();
    const Number alpha = scalars.values()[0];
    const Number beta = scalars.values()[1];
    std::vector<Number> old = integers(entries.size());
    for (std::size_t i = 0; i < old.size(); ++i)
      if (beta == 0.0 && !is_padding(entries[i])) old[i] = not_a_number;
    Array values = array(old);

    untyped::Sparse c{rows,
                      columns,
                      std::ssize(entries),
                      row_indices.data(),
                      column_indices.data(),
                      values.data(),
                      type_.datatype,
                      index_type_,
                      base_};
    if (between(0, 3) == 0) untyped::sddmm_preprocess(handle_.get(), c);
    const untyped::Sddmm call{a.operation, b.operation,   {scalars.data(), true},
                              a.matrix,    b.matrix,      {scalars.data(1), true},
                              c,           type_.datatype};
    force_any_config(ops::sddmm::problem_of(call));
    untyped::sddmm(handle_.get(), call);

    std::vector<Number> expected = values.values();
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (is_padding(entries[i])) continue;
      Number sum = 0;
      for (int j = 0; j < k; ++j) sum += a.at(entries[i].first, j) * b.at(j, entries[i].second);
      expected[i] = alpha * sum + (beta == 0.0 ? 0 : beta * expected[i]);
    }
    RC_ASSERT(values.download() == expected);
  }

 private:
  using Entry = std::pair<int, int>;

  static bool is_padding(Entry entry) { return entry.first < 0 || entry.second < 0; }

  std::vector<Entry> random_entries(int rows, int columns, int k) {
    std::vector<Entry> entries(static_cast<std::size_t>(between(1, k > 64 ? 300 : 2500)));
    for (Entry& entry : entries) entry = {below(rows), below(columns)};
    if (between(0, 2) != 0) std::ranges::sort(entries);
    if (between(0, 2) == 0)
      for (Entry& entry : entries)
        if (below(8) == 0) (below(2) == 0 ? entry.first : entry.second) = -2;
    return entries;
  }

  Buffer<char> indices_of(const std::vector<Entry>& entries, int Entry::* part) const {
    std::vector<int> parts(entries.size());
    std::ranges::transform(entries, parts.begin(), part);
    return indices(parts);
  }

  void force_any_config(Problem problem) {
    RC_ASSERT(
        space_of(problem).admit(problem.operation->to_text(space_of(problem).default_config())).has_value());
    // Long walks are legal only for many entries, but must be right for any number.
    problem.traits[ops::sddmm::trait::entries] = ops::sddmm::entry_buckets.last;
    const Space space = space_of(problem);
    force(space, any_of(space.configs()));
  }
};

class SddmmProperty : public EachWave {};
KILN_FOR_EACH_WAVE(SddmmProperty);

TEST_P(SddmmProperty, EveryLegalConfigMatchesTheReference) {
  const ScopedVariable cache("KILN_CACHE", "off");
  EXPECT_TRUE(rc::check([] { RandomSddmm().check(); }));
}

}  // namespace
}  // namespace kiln::test
