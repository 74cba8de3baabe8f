#pragma once

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace kiln {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

/// Copies share the text, as a call whose code is in a cache would spend its time on copying it.
class SourceFile {
 public:
  SourceFile() = default;
  SourceFile(std::string name, std::string text)
      : name_(std::move(name)),
        owned_(std::make_shared<const std::string>(std::move(text))),
        text_(*owned_) {}
  explicit SourceFile(const EmbeddedFile& file) : name_(file.name), text_(file.text) {}

  const std::string& name() const { return name_; }
  /// A zero follows it.
  std::string_view text() const { return text_; }

 private:
  std::string name_;
  std::shared_ptr<const std::string> owned_;
  std::string_view text_;
};

/// All that a compiler needs for one kernel.
struct KernelSource {
  /// It spells out the kernel's parameters, so that a profiler shows them.
  std::string entry;
  std::string text;
  std::vector<SourceFile> headers;
};

/// The files of kernel_sources/, built into the library.
std::span<const EmbeddedFile> embedded_files();

/// Adds the embedded files that the text includes, directly or not.
KernelSource with_embedded_headers(std::string entry, std::string text);

/// With each header in the place of its first inclusion, so that the text compiles on its own.
std::string as_one_text(const KernelSource& source);

/// The kernel whose body is `type`, a struct of the embedded file `header`.
KernelSource instantiate(std::string_view header, std::string entry, std::string_view type);

}  // namespace kiln
