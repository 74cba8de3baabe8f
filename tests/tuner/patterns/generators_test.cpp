#include "tests/support/sandbox.hpp"
#include "tuner/patterns/pattern.hpp"

namespace kiln::test {
namespace {

using tuner::load_pattern;

std::vector<int> row_lengths(const tuner::Pattern& pattern) {
  std::vector<int> lengths(static_cast<std::size_t>(pattern.rows));
  for (const tuner::Entry entry : pattern.entries) ++lengths.at(static_cast<std::size_t>(entry.row));
  return lengths;
}

TEST(Generators, GiveSortedDistinctEntriesInRange) {
  for (const char* text : {"stencil7:5", "stencil27:5", "uniform:50:50", "banded:9:4", "banded:5:5",
                           "powerlaw:500:20", "powerlaw:3:2"}) {
    const auto pattern = load_pattern(text);
    EXPECT_EQ(std::ranges::adjacent_find(pattern->entries, std::greater_equal()), pattern->entries.end())
        << text;
    const auto [least, most] = std::ranges::minmax(pattern->entries, {}, &tuner::Entry::column);
    EXPECT_TRUE(least.column >= 0 && most.column < pattern->columns) << text;
  }
}

TEST(Generators, HaveTheirStatedShapes) {
  EXPECT_EQ(load_pattern("stencil7:5")->entries.size(), 7U * 125 - 6 * 25);
  EXPECT_EQ(load_pattern("stencil27:5")->entries.size(), 13U * 13 * 13);
  EXPECT_EQ(row_lengths(*load_pattern("uniform:100:7")), std::vector<int>(100, 7));
  const auto band = load_pattern("banded:9:3");
  EXPECT_EQ(row_lengths(*band), std::vector<int>(9, 3));
  EXPECT_EQ(band->entries[12], (tuner::Entry{4, 3}));
  const auto skewed = load_pattern("powerlaw:20000:15");
  EXPECT_NEAR(static_cast<double>(skewed->entries.size()) / 20000, 15, 1.5);
  EXPECT_THAT(std::ranges::max(row_lengths(*skewed)), AllOf(testing::Gt(500), testing::Le(2500)));
}

TEST(Generators, BadTextGetsItsCause) {
  for (const auto& [text, cause] : {std::pair{"uniform:10", "uniform:ROWS:PER_ROW"},
                                    {"uniform:10:x", "PER_ROW"},
                                    {"uniform:10:11", "do not fit"},
                                    {"stencil7:0", "whole number from 1"},
                                    {"stencil7:nan", "whole number"},
                                    {"stencil27:100000", "too large"},
                                    {"uniform:1e9:1e6", "too large"},
                                    {"striped:5", "stencil7:G"}})
    EXPECT_THAT(error_of([name = text] { load_pattern(name); }), HasSubstr(cause));
}

untyped::PatternStatistics statistics_of(const tuner::Pattern& pattern) {
  std::vector<int> rows;
  std::vector<int> columns;
  for (const tuner::Entry entry : pattern.entries) {
    rows.push_back(entry.row);
    columns.push_back(entry.column);
  }
  const Handle handle;
  const Buffer<int> row_indices(handle, rows);
  const Buffer<int> column_indices(handle, columns);
  Buffer<float> values(handle, rows.size());
  auto c = coo(pattern.rows, pattern.columns, std::ssize(rows), row_indices.data(), column_indices.data(),
               values.data());
  sddmm_preprocess(handle, c);
  return c.matrix.statistics.value();
}

TEST(LookAlike, PreprocessingMeasuresAKnownPattern) {
  tuner::Pattern pattern{"", 1000, 1000};
  for (int row = 0; row < 500; ++row) pattern.entries.insert(pattern.entries.end(), 2, {row, row + 5});
  EXPECT_THAT(statistics_of(pattern), testing::FieldsAre(2, 0.5, 3));
}

TEST(LookAlike, HasTheStatisticsOfTheOriginal) {
  tuner::Pattern by_columns = *load_pattern("uniform:9000:5");
  for (tuner::Entry& entry : by_columns.entries) std::swap(entry.row, entry.column);
  for (const tuner::Pattern& original :
       {*load_pattern("stencil27:14"), *load_pattern("powerlaw:20000:6"), by_columns}) {
    const untyped::PatternStatistics wanted = statistics_of(original);
    const auto alike = load_pattern(
        tuner::look_alike_text(original.rows, original.columns, std::ssize(original.entries), wanted));
    const untyped::PatternStatistics found = statistics_of(*alike);
    EXPECT_EQ(alike->entries.size(), original.entries.size());
    EXPECT_NEAR(found.run_length, wanted.run_length, 0.2 * wanted.run_length) << original.name;
    EXPECT_NEAR(found.reuse, wanted.reuse, 0.1) << original.name;
    EXPECT_NEAR(found.distance_bits, wanted.distance_bits, 1.5) << original.name;
  }
}

}  // namespace
}  // namespace kiln::test
