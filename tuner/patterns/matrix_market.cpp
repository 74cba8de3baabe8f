#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>

#include "runtime/support/error.hpp"
#include "runtime/support/text.hpp"
#include "tuner/patterns/line_reader.hpp"
#include "tuner/patterns/pattern.hpp"

namespace kiln::tuner {
namespace {

using Words = std::vector<std::string_view>;

template <class... Arguments>
[[noreturn]] void reject(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  fail(kiln_status_invalid_value, format, std::forward<Arguments>(arguments)...);
}

constexpr std::size_t quoted_bytes = 60;

std::string quoted(const Words& words) {
  return fmt::format("{:?}", fmt::to_string(fmt::join(words, " ")).substr(0, quoted_bytes));
}

void split_words(std::string_view line, Words& words) {
  const auto is_space = [](char character) {
    return character == ' ' || (character >= '\t' && character <= '\r');
  };
  words.clear();
  for (const auto* start = std::ranges::find_if_not(line, is_space); start != line.end();) {
    const auto* end = std::find_if(start, line.end(), is_space);
    words.emplace_back(start, end);
    start = std::find_if_not(end, line.end(), is_space);
  }
}

/// Skips blank lines and comments.
bool next_words(LineReader& lines, Words& words) {
  while (const auto line = lines.next()) {
    split_words(*line, words);
    if (!words.empty() && !words.front().starts_with('%')) return true;
  }
  return false;
}

struct Banner {
  std::size_t words_per_entry;
  bool is_mirrored;
};

Banner read_banner(LineReader& lines) {
  std::string line;
  Words words;
  while (words.empty()) {
    const auto next = lines.next();
    if (!next) reject("it is empty");
    line = next->substr(next->starts_with("\xef\xbb\xbf") ? 3 : 0);
    for (char& character : line)
      character = static_cast<char>(std::tolower(static_cast<unsigned char>(character)));
    split_words(line, words);
  }
  if (line.starts_with("\xff\xfe") || line.starts_with("\xfe\xff")) reject("it is UTF-16; save it as UTF-8");
  if (words.size() != 5 || (words[0] != "%%matrixmarket" && words[0] != "%matrixmarket") ||
      words[1] != "matrix")
    reject("it starts with {:?} and not like '%%MatrixMarket matrix coordinate real general'",
           line.substr(0, quoted_bytes));
  if (words[2] == "array") reject("it is a dense (array) matrix, and a sparse (coordinate) one is needed");

  const auto position_in = [](std::string_view word, std::string_view choices) {
    const Words known = split(choices, ' ');
    const auto found = std::ranges::find(known, word);
    if (found == known.end()) reject("the banner has '{:.40}' in place of one of: {}", word, choices);
    return static_cast<std::size_t>(found - known.begin());
  };
  position_in(words[2], "coordinate");
  constexpr std::size_t words_per_entry[] = {2, 3, 3, 3, 4};
  return {words_per_entry[position_in(words[3], "pattern real double integer complex")],
          position_in(words[4], "general symmetric skew-symmetric hermitian") != 0};
}

/// As a double, so that a size of any length reaches the check of limits.
double read_size(std::string_view word) {
  const auto size = parse_number<double>(word);
  if (!size || word.find_first_not_of("0123456789") != std::string_view::npos)
    reject("the size '{:.40}' is not a whole number", word);
  return *size;
}

std::int32_t read_index(std::string_view word, std::int64_t count, const char* kind) {
  const auto index = parse_number<std::int64_t>(word);
  if (!index || *index < 1 || *index > count)
    reject("the {} '{:.40}' is not a whole number from 1 to {}", kind, word, count);
  return static_cast<std::int32_t>(*index - 1);
}

void read_into(LineReader& lines, Pattern& pattern) {
  const Banner banner = read_banner(lines);
  Words words;
  if (!next_words(lines, words)) reject("it is cut off before its sizes");
  if (words.size() != 3)
    reject("expected rows, columns and entries between spaces, but found {}", quoted(words));
  const double sizes[] = {read_size(words[0]), read_size(words[1]), read_size(words[2])};
  PatternSize{sizes[0], sizes[1], sizes[2] * (banner.is_mirrored ? 2 : 1)}.check();
  pattern.rows = static_cast<std::int64_t>(sizes[0]);
  pattern.columns = static_cast<std::int64_t>(sizes[1]);
  const auto promised = static_cast<std::int64_t>(sizes[2]);
  if (banner.is_mirrored && pattern.rows != pattern.columns)
    reject("a symmetric matrix must be square, but this is {} x {}", pattern.rows, pattern.columns);

  for (std::int64_t read = 0; read < promised; ++read) {
    if (!next_words(lines, words)) reject("it is cut off after {} of its {} entries", read, promised);
    if (words.size() < banner.words_per_entry)
      reject("the entry {} is cut off, or is not {} fields between spaces", quoted(words),
             banner.words_per_entry);
    const Entry entry{read_index(words[0], pattern.rows, "row"),
                      read_index(words[1], pattern.columns, "column")};
    pattern.entries.push_back(entry);
    if (banner.is_mirrored && entry.row != entry.column) pattern.entries.push_back({entry.column, entry.row});
  }
  if (next_words(lines, words)) reject("it has more than the {} entries that it declares", promised);
}

}  // namespace

Pattern read_matrix_market(const std::filesystem::path& file) {
  Pattern pattern{.name = file.filename()};
  for (const std::string_view ending : {".gz", ".mtx"})
    if (pattern.name.ends_with(ending)) pattern.name.erase(pattern.name.rfind(ending));
  std::optional<LineReader> lines;
  try {
    read_into(lines.emplace(file), pattern);
  } catch (const Error& error) {
    const std::int64_t line = lines ? lines->line_number() : 0;
    fail(error.status(), "cannot read {}{}: {}", file.string(),
         line > 0 ? fmt::format(", line {}", line) : "", error.what());
  }
  sort_and_merge(pattern.entries);
  return pattern;
}

}  // namespace kiln::tuner
