#include "runtime/compiler/source.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace kiln {
namespace {

void add_includes(std::string_view text, std::vector<SourceFile>& headers) {
  constexpr std::string_view directive = "#include \"";
  for (std::size_t at = text.find(directive); at != std::string_view::npos; at = text.find(directive)) {
    text.remove_prefix(at + directive.size());
    const std::string_view name = text.substr(0, text.find('"'));
    const auto file = std::ranges::find(embedded_files(), name, &EmbeddedFile::name);
    if (file == embedded_files().end() || std::ranges::count(headers, name, &SourceFile::name) > 0) continue;
    headers.push_back({std::string(name), std::string(file->text)});
    add_includes(file->text, headers);
  }
}

}  // namespace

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
