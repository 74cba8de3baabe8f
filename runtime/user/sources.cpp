#include "runtime/user/sources.hpp"

#include <algorithm>
#include <cstring>
#include <map>

#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"
#include "runtime/support/text.hpp"

namespace kiln::user {
namespace {

namespace fs = std::filesystem;

constexpr std::uintmax_t largest_file = 4 << 20;
constexpr std::size_t most_files = 500;

/// Neither run-time compiler has these, and all that a kernel needs of them is in kiln's stand-in.
constexpr std::string_view standard_headers[] = {
    "hip/hip_runtime.h", "cfloat",   "climits", "cmath",    "cstddef",  "cstdint", "cstdio",
    "float.h",           "limits.h", "math.h",  "stddef.h", "stdint.h", "stdio.h"};

/// The name that the line includes, if it is such a line.
std::optional<std::string> included_by(std::string_view line) {
  for (const std::string_view token : {"#", "include", ""}) {
    line = without_leading(line, " \t");
    if (!line.starts_with(token)) return std::nullopt;
    line.remove_prefix(token.size());
  }
  const std::size_t end = line.find_first_of("\">", 1);
  if (end == std::string_view::npos || (line.front() != '"' && line.front() != '<')) return std::nullopt;
  return std::string(line.substr(1, end - 1));
}

/// A declaration of dynamic shared memory goes through a macro, which the emulator can define.
std::string with_shared_as_macro(std::string_view line) {
  const std::size_t start = line.find("extern __shared__ ");
  const std::size_t end = line.find("[];", start);
  if (start == std::string_view::npos || end == std::string_view::npos) return std::string(line);
  std::string_view declared = line.substr(start, end - start).substr(std::strlen("extern __shared__ "));
  if (declared.starts_with("__align__(")) declared.remove_prefix(declared.find(')') + 1);
  const std::size_t name = declared.find_last_of(" *") + 1;
  return fmt::format("{}KILN_EXTERN_SHARED({}, {}){}", line.substr(0, start), declared.substr(name),
                     declared.substr(0, name), line.substr(end + 2));
}

class Gatherer {
 public:
  explicit Gatherer(fs::path folder) : folder_(std::move(folder)) {}

  /// `file` is from the folder. Returns the name that it now has.
  std::string add(const fs::path& file) {
    const std::size_t index = sources.files.size();
    const auto [known, is_new] =
        names_.try_emplace(fs::weakly_canonical(folder_ / file), fmt::format("user_file_{}.hip", index));
    if (!is_new) return known->second;
    if (index == most_files) fail(kiln_status_invalid_value, "a kernel may include {} files", most_files);
    sources.files.emplace_back(known->second, "");
    const std::string text = read_text(folder_ / file);
    note_words(text);

    std::string shown = file.lexically_normal();
    std::ranges::replace_if(
        shown, [](char letter) { return letter == '"' || letter == '\\' || letter == '\n'; }, '_');
    std::string rewritten = fmt::format("#line 1 \"{}\"\n", shown);
    for (const std::string_view line : split(text, '\n'))
      rewritten += with_include_renamed(line, file.parent_path()) + '\n';
    sources.files[index] = {sources.files[index].name(), std::move(rewritten)};
    return known->second;
  }

  Sources sources;

 private:
  void note_words(std::string_view text) {
    const auto add_words = [](std::string_view part, auto& words) {
      for (const std::string_view word : words_in(part)) words.emplace(word);
    };
    add_words(text, sources.words);
    for (const std::string_view word : words_in(text)) {
      const std::string_view rest = text.substr(static_cast<std::size_t>(word.end() - text.begin()));
      if (word == "template" && without_leading(rest, " \n").starts_with('<'))
        add_words(rest.substr(0, rest.find('>')), sources.template_words);
    }
    for (std::string_view line : split(text, '\n')) {
      line = without_leading(line, " \t");
      if (line.starts_with("#if") || line.starts_with("#elif"))
        add_words(line.substr(0, line.find("//")), sources.condition_words);
    }
  }

  /// A file that is not found is left to the compiler, since the line may be in a comment or under #if.
  std::string with_include_renamed(std::string_view line, const fs::path& beside) {
    const std::optional<std::string> name = included_by(line);
    const std::optional<std::string> renamed = name ? find(*name, beside) : std::nullopt;
    if (!name || !renamed) return with_shared_as_macro(line);
    return fmt::format("#include \"{}\"{}", *renamed,
                       line.substr(line.find_first_of("\">", line.find_first_of("\"<") + 1) + 1));
  }

  std::optional<std::string> find(const std::string& name, const fs::path& beside) {
    if (std::ranges::contains(standard_headers, name)) return "common/hip_runtime.hip";
    std::error_code unreadable;
    for (const fs::path& file : {beside / name, fs::path(name)})
      if (fs::is_regular_file(folder_ / file, unreadable)) return add(file);
    if (!name.starts_with("common/") || !std::ranges::contains(embedded_files(), name, &EmbeddedFile::name))
      return std::nullopt;
    return *sources.embedded.insert(name).first;
  }

  fs::path folder_;
  std::map<fs::path, std::string> names_;
};

}  // namespace

std::string read_text(const fs::path& file) {
  std::error_code error;
  const std::uintmax_t size = fs::file_size(file, error);
  if (error) fail(kiln_status_invalid_value, "cannot read {}: {}", file.string(), error.message());
  if (size > largest_file)
    fail(kiln_status_invalid_value, "{} is larger than the limit, {} MiB", file.string(), largest_file >> 20);
  std::string text = read_file(file);
  if (text.contains('\0'))
    fail(kiln_status_invalid_value, "{} has zero bytes, as UTF-16 does; save it as UTF-8", file.string());
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  std::erase(text, '\r');
  return text;
}

std::vector<std::string_view> words_in(std::string_view text) {
  std::vector<std::string_view> words;
  for (const auto* end = text.begin(); end != text.end();) {
    const auto* start = std::find_if(end, text.end(), is_word_letter);
    end = std::find_if_not(start, text.end(), is_word_letter);
    if (start != end) words.emplace_back(start, end);
  }
  return words;
}

Sources Sources::read(const fs::path& folder, const std::string& source) {
  Gatherer gatherer(folder);
  gatherer.add(source);
  return std::move(gatherer.sources);
}

}  // namespace kiln::user
