#include <algorithm>
#include <cmath>
#include <span>

#include "runtime/support/text.hpp"
#include "sddmm/arguments.hpp"
#include "tuner/patterns/pattern.hpp"
#include "tuner/random.hpp"
#include "tuner/usage_error.hpp"

namespace kiln::tuner {
namespace {

using Numbers = std::vector<double>;

Entry entry_at(std::int64_t row, std::int64_t column) {
  return {static_cast<std::int32_t>(row), static_cast<std::int32_t>(column)};
}

template <int Points>
PatternSize stencil_size(const Numbers& numbers) {
  const double cells = std::pow(numbers[0], 3);
  return {cells, cells, cells * Points};
}

PatternSize square_size(const Numbers& numbers) {
  if (numbers[1] > numbers[0])
    throw UsageError("{} entries do not fit in a row of {}", numbers[1], numbers[0]);
  return {numbers[0], numbers[0], numbers[0] * numbers[1]};
}

PatternSize stated_size(const Numbers& numbers) { return {numbers[0], numbers[1], numbers[2]}; }

template <int Points>
void stencil(const Numbers& numbers, Pattern& pattern) {
  const auto side = static_cast<std::int64_t>(numbers[0]);
  for (std::int64_t cell = 0; cell < pattern.rows; ++cell) {
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const int dx = neighbour % 3 - 1;
      const int dy = neighbour / 3 % 3 - 1;
      const int dz = neighbour / 9 - 1;
      if (Points == 7 && dx * dx + dy * dy + dz * dz > 1) continue;
      const auto [low, high] =
          std::minmax({cell % side + dx, cell / side % side + dy, cell / side / side + dz});
      if (low >= 0 && high < side)
        pattern.entries.push_back(entry_at(cell, cell + (dz * side + dy) * side + dx));
    }
  }
}

/// With distinct sorted columns in each row.
void by_rows(Pattern& pattern, auto draw_length, auto draw_column) {
  Random random(1);
  std::vector<bool> taken(static_cast<std::size_t>(pattern.columns));
  for (std::int64_t row = 0; row < pattern.rows; ++row) {
    const std::size_t first = pattern.entries.size();
    for (std::int64_t left = draw_length(random); left > 0;) {
      const std::int64_t column = draw_column(random);
      if (taken[static_cast<std::size_t>(column)]) continue;
      taken[static_cast<std::size_t>(column)] = true;
      pattern.entries.push_back(entry_at(row, column));
      --left;
    }
    const std::span added = std::span(pattern.entries).subspan(first);
    std::ranges::sort(added, {}, &Entry::column);
    for (const Entry entry : added) taken[static_cast<std::size_t>(entry.column)] = false;
  }
}

void uniform(const Numbers& numbers, Pattern& pattern) {
  by_rows(
      pattern, [&](Random& /*random*/) { return static_cast<std::int64_t>(numbers[1]); },
      [&](Random& random) { return static_cast<std::int64_t>(numbers[0] * random.unit()); });
}

/// The band keeps its width at the corners.
void banded(const Numbers& numbers, Pattern& pattern) {
  const auto width = static_cast<std::int64_t>(numbers[1]);
  for (std::int64_t row = 0; row < pattern.rows; ++row) {
    const std::int64_t first = std::clamp<std::int64_t>(row - width / 2, 0, pattern.columns - width);
    for (std::int64_t i = 0; i < width; ++i) pattern.entries.push_back(entry_at(row, first + i));
  }
}

void powerlaw(const Numbers& numbers, Pattern& pattern) {
  constexpr double shape = 1.5;
  const double shortest = numbers[1] * (shape - 1) / shape;
  const double longest = std::max(1.0, std::floor(numbers[0] / 8));
  by_rows(
      pattern,
      [&](Random& random) {
        return std::llround(std::min(shortest / std::pow(1 - random.unit(), 1 / shape), longest));
      },
      [&](Random& random) { return static_cast<std::int64_t>(numbers[0] * std::pow(random.unit(), 2)); });
}

/// Gives back what preprocessing measures: the length of runs, the reuse of columns and the band's width.
void look_alike(const Numbers& numbers, Pattern& pattern) {
  const double run_length = std::max(numbers[3], 1.0);
  const double rows_per_run = numbers[0] * run_length / numbers[2];
  // Distances drawn evenly below a bound are 0.94 bits shorter than it, on average.
  const double reach = std::min(std::exp2(numbers[5] + 0.94), numbers[1] / 2);
  const double reused_by_chance = 1 - std::exp(-sddmm_kernels::reuse_window / (2 * reach));
  const double reused_on_purpose = (numbers[4] - reused_by_chance) / (1.001 - reused_by_chance);

  Random random(1);
  std::vector<Entry>& entries = pattern.entries;
  const auto count = static_cast<std::int64_t>(numbers[2]);
  std::int64_t row = 0;
  double runs = 0;
  for (std::int64_t entry = 0; entry < count; ++entry) {
    // Many more runs than rows mean that the entries are not sorted by row.
    if (random.unit() * run_length < 1)
      row = rows_per_run > 0.7 ? std::llround(std::fmod(++runs * rows_per_run, numbers[0] - 0.5))
                               : random.below(pattern.rows);
    std::int64_t column = 0;
    if (entry > 0 && random.unit() < reused_on_purpose) {
      column =
          entries.rbegin()[random.below(std::min<std::int64_t>(entry, sddmm_kernels::reuse_window))].column;
    } else {
      column = row * pattern.columns / pattern.rows + std::llround(random.signed_unit() * reach);
      column = (column + pattern.columns) % pattern.columns;
    }
    entries.push_back(entry_at(row, column));
  }
  for (auto run = entries.begin(); run != entries.end();) {
    const auto end = std::find_if(run, entries.end(), [&](Entry entry) { return entry.row != run->row; });
    std::ranges::sort(run, end, {}, &Entry::column);
    run = end;
  }
}

PatternSize levels_size(const Numbers& numbers) {
  if (numbers[1] > numbers[0]) throw UsageError("{} rows cannot fill {} levels", numbers[0], numbers[1]);
  return {numbers[0], numbers[0], numbers[0] * (2 * numbers[2] + 1) + 2 * numbers[1] * numbers[3]};
}

/// Each triangle has levels of equal width. As in a mesh, rows with neighbouring numbers lie in neighbouring
/// levels, and a row waits for up to three of the level before.
void levels(const Numbers& numbers, Pattern& pattern) {
  const auto count = static_cast<std::int64_t>(numbers[1]);
  const std::int64_t width = pattern.rows / count;
  const std::int64_t sideways[] = {0, 1, std::llround(std::sqrt(static_cast<double>(width))) + 1};
  Random random(1);
  for (std::int64_t row = 0; row < pattern.rows; ++row) {
    const auto [place, level] = std::div(row, count);
    pattern.entries.push_back(entry_at(row, row));
    const double length = place == width - 1 ? numbers[3] : std::floor(numbers[2] + random.unit());
    for (std::int64_t link = 0; level > 0 && link < std::max<std::int64_t>(std::llround(length), 1); ++link) {
      const bool is_near = link < 3 && sideways[link] <= place;
      const std::int64_t column = is_near ? row - 1 - sideways[link] * count
                                          : random.below(place + 1) * count + level - 1 - link % level;
      pattern.entries.push_back(entry_at(row, column));
      pattern.entries.push_back(entry_at(pattern.rows - 1 - row, pattern.rows - 1 - column));
    }
  }
  sort_and_merge(pattern.entries);
}

struct Generator {
  std::string_view form;
  /// How many of its numbers, from the first, are counts.
  std::size_t counts;
  PatternSize (*size)(const Numbers&);
  void (*add_entries)(const Numbers&, Pattern&);
};

constexpr Generator generators[] = {
    {"stencil7:G", 1, stencil_size<7>, stencil<7>},
    {"stencil27:G", 1, stencil_size<27>, stencil<27>},
    {"uniform:ROWS:PER_ROW", 2, square_size, uniform},
    {"banded:ROWS:PER_ROW", 2, square_size, banded},
    {"powerlaw:ROWS:PER_ROW", 2, square_size, powerlaw},
    {"levels:ROWS:LEVELS:PER_ROW:LONGEST_ROW", 2, levels_size, levels},
    {"like:ROWS:COLUMNS:ENTRIES:RUN_LENGTH:REUSE:DISTANCE_BITS", 3, stated_size, look_alike}};

Numbers numbers_for(const Generator& generator, const std::string& text) {
  const std::vector<std::string_view> names = split(generator.form, ':');
  const std::vector<std::string_view> parts = split(text, ':');
  if (parts.size() != names.size()) throw UsageError("'{}' must have the form {}", text, generator.form);
  Numbers numbers;
  for (std::size_t i = 1; i < parts.size(); ++i) {
    const double number = parse_number<double>(parts[i]).value_or(-1);
    const bool is_count = i <= generator.counts;
    if (!std::isfinite(number) || number < 0 || (is_count && (number < 1 || number != std::floor(number))))
      throw UsageError("{} in '{}' must be a {}", names[i], text,
                       is_count ? "whole number from 1" : "number from 0");
    numbers.push_back(number);
  }
  return numbers;
}

const Generator* generator_for(const std::string& text) {
  for (const Generator& generator : generators)
    if (text.starts_with(generator.form.substr(0, generator.form.find(':') + 1))) return &generator;
  return nullptr;
}

}  // namespace

std::string generator_forms() {
  std::string forms;
  for (const Generator& generator : generators)
    forms += fmt::format("{}{}", forms.empty() ? "" : ", ", generator.form);
  return forms;
}

std::optional<PatternSize> generated_size(const std::string& text) {
  const Generator* generator = generator_for(text);
  if (!generator) return std::nullopt;
  const PatternSize size = generator->size(numbers_for(*generator, text));
  size.check();
  return size;
}

std::optional<Pattern> generate_pattern(const std::string& text) {
  const std::optional<PatternSize> size = generated_size(text);
  if (!size) return std::nullopt;
  Pattern pattern{text, static_cast<std::int64_t>(size->rows), static_cast<std::int64_t>(size->columns)};
  pattern.entries.reserve(static_cast<std::size_t>(size->entries));
  const Generator& generator = *generator_for(text);
  generator.add_entries(numbers_for(generator, text), pattern);
  return pattern;
}

std::string look_alike_text(std::int64_t rows, std::int64_t columns, std::int64_t entries,
                            const untyped::PatternStatistics& statistics) {
  return fmt::format("like:{}:{}:{}:{:.3g}:{:.2g}:{:.3g}", rows, columns, entries, statistics.run_length,
                     statistics.reuse, statistics.distance_bits);
}

}  // namespace kiln::tuner
