#include "runtime/compiler/source.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "runtime/support/text.hpp"

namespace kiln {
namespace {

void add_includes(std::string_view text, std::vector<SourceFile>& headers) {
  constexpr std::string_view directive = "#include \"";
  for (std::size_t at = text.find(directive); at != std::string_view::npos; at = text.find(directive)) {
    text.remove_prefix(at + directive.size());
    const std::string_view name = text.substr(0, text.find('"'));
    const auto file = std::ranges::find(embedded_files(), name, &EmbeddedFile::name);
    if (file == embedded_files().end() || std::ranges::contains(headers, name, &SourceFile::name)) continue;
    headers.emplace_back(*file);
    add_includes(file->text, headers);
  }
}

void append_expanded(std::string_view text, const KernelSource& source, std::set<std::string>& included,
                     std::string& result) {
  for (const std::string_view line : split(text, '\n')) {
    const auto header = std::ranges::find_if(source.headers, [&](const SourceFile& file) {
      return line == fmt::format("#include \"{}\"", file.name());
    });
    if (header == source.headers.end()) {
      if (line != "#pragma once") result += fmt::format("{}\n", line);
    } else if (included.insert(header->name()).second) {
      result += fmt::format("// {}\n", header->name());
      append_expanded(header->text(), source, included, result);
    }
  }
}

}  // namespace

std::string as_one_text(const KernelSource& source) {
  std::string result;
  std::set<std::string> included;
  append_expanded(source.text, source, included, result);
  return result;
}

KernelSource with_embedded_headers(std::string entry, std::string text) {
  KernelSource source{std::move(entry), std::move(text), {}};
  add_includes(source.text, source.headers);
  return source;
}

KernelSource instantiate(std::string_view header, std::string entry, std::string_view type) {
  std::string text =
      fmt::format("#include \"{}\"\nusing namespace kiln;\nKILN_KERNEL({}, {})\n", header, entry, type);
  return with_embedded_headers(std::move(entry), std::move(text));
}

}  // namespace kiln
