#include "tuner/patterns/pattern.hpp"

#include <algorithm>
#include <numeric>

#include "runtime/support/error.hpp"
#include "runtime/support/host.hpp"
#include "tuner/usage_error.hpp"

namespace kiln::tuner {
namespace {

double count_distinct(const std::vector<Entry>& entries, std::int32_t Entry::* index, std::int64_t limit) {
  std::vector<bool> used(static_cast<std::size_t>(limit));
  for (const Entry& entry : entries) used[static_cast<std::size_t>(entry.*index)] = true;
  return static_cast<double>(std::ranges::count(used, true));
}

}  // namespace

double Pattern::rows_in_use() const { return count_distinct(entries, &Entry::row, rows); }
double Pattern::columns_in_use() const { return count_distinct(entries, &Entry::column, columns); }

std::vector<std::int64_t> Pattern::row_offsets() const {
  std::vector<std::int64_t> offsets(static_cast<std::size_t>(rows) + 1);
  for (const Entry entry : entries) ++offsets[static_cast<std::size_t>(entry.row) + 1];
  std::inclusive_scan(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

void PatternSize::check() const {
  // A growing vector needs its old and its new storage at once.
  const double most_entries =
      std::min<double>(Pattern::most_entries, static_cast<double>(host_memory_bytes()) / (3 * sizeof(Entry)));
  if (std::max(rows, columns) > Pattern::most_rows || entries > most_entries)
    fail(kiln_status_invalid_size,
         "{:.0f} x {:.0f} with {:.0f} entries is too large: the limits are {} rows and columns, and {:.0f} "
         "entries",
         rows, columns, entries, Pattern::most_rows, most_entries);
}

void sort_and_merge(std::vector<Entry>& entries) {
  const auto key = [](Entry entry) { return std::int64_t{entry.row} << 32 | entry.column; };
  if (!std::ranges::is_sorted(entries, {}, key)) std::ranges::sort(entries, {}, key);
  entries.erase(std::ranges::unique(entries).begin(), entries.end());
}

std::shared_ptr<const Pattern> load_pattern(const std::string& text) {
  static std::pair<std::string, std::shared_ptr<const Pattern>> last;
  if (last.second && last.first == text) return last.second;
  std::optional<Pattern> pattern = generate_pattern(text);
  if (!pattern) {
    std::error_code unreadable;
    if (text.contains(':') && !std::filesystem::exists(text, unreadable))
      throw UsageError("'{}' is neither a file nor one of the generators {}", text, generator_forms());
    pattern = read_matrix_market(text);
  }
  last = {text, std::make_shared<const Pattern>(*std::move(pattern))};
  return last.second;
}

PatternSize pattern_size(const std::string& text) {
  if (const std::optional<PatternSize> size = generated_size(text)) return *size;
  const std::shared_ptr<const Pattern> pattern = load_pattern(text);
  return {static_cast<double>(pattern->rows), static_cast<double>(pattern->columns),
          static_cast<double>(pattern->entries.size())};
}

}  // namespace kiln::tuner
