#pragma once

#include <compare>
#include <cstdint>
#include <filesystem>
#include <kiln/untyped.hpp>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kiln::tuner {

struct Entry {
  std::int32_t row;
  std::int32_t column;

  auto operator<=>(const Entry&) const = default;
};

/// Where a sparse matrix has entries, counted from 0.
struct Pattern {
  static constexpr std::int64_t most_rows = std::numeric_limits<std::int32_t>::max();
  static constexpr std::int64_t most_entries = 1 << 30;

  std::string name;
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<Entry> entries{};

  double rows_in_use() const;
  double columns_in_use() const;
  /// For each row, the entries in the rows before it; then all entries.
  std::vector<std::int64_t> row_offsets() const;
};

/// In doubles, so that sizes of any length can be checked.
struct PatternSize {
  double rows;
  double columns;
  double entries;

  /// Throws, naming the limit, before any memory is spent.
  void check() const;
};

void sort_and_merge(std::vector<Entry>& entries);

/// A Matrix Market coordinate file, plain or gzipped. A symmetric one gives both triangles. Sorted by row and
/// column.
Pattern read_matrix_market(const std::filesystem::path& file);

/// Nothing if the text does not start with a generator's name and a colon.
std::optional<Pattern> generate_pattern(const std::string& text);
/// The same for its size, which takes no generating. The entries are an estimate.
std::optional<PatternSize> generated_size(const std::string& text);
std::string generator_forms();

/// The generator text of a pattern with these sizes and statistics.
std::string look_alike_text(std::int64_t rows, std::int64_t columns, std::int64_t entries,
                            const untyped::PatternStatistics& statistics);

/// What `--matrix` names. The last one is remembered, since a tuning run asks for it several times.
std::shared_ptr<const Pattern> load_pattern(const std::string& text);
PatternSize pattern_size(const std::string& text);

}  // namespace kiln::tuner
