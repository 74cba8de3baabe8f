#pragma once

#include <filesystem>
#include <set>

#include "runtime/compiler/source.hpp"

namespace kiln::user {

/// A text file as the compiler should see it: without a byte-order mark or carriage returns.
std::string read_text(const std::filesystem::path& file);

/// A user's source and all that it includes, under names that hold no path of this machine. Each file starts
/// with a #line, so that errors name it as its user does.
struct Sources {
  /// The first is the source itself.
  std::vector<SourceFile> files;
  /// The files of kernel_sources/ that they include.
  std::set<std::string> embedded;
  /// Every identifier in them.
  std::set<std::string, std::less<>> words;
  /// Those in a template's list of parameters, and those in a preprocessor's condition.
  std::set<std::string, std::less<>> template_words;
  std::set<std::string, std::less<>> condition_words;

  static Sources read(const std::filesystem::path& folder, const std::string& source);
};

/// The runs of letters, digits and underscores.
std::vector<std::string_view> words_in(std::string_view text);

}  // namespace kiln::user
