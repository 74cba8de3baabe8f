#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace kiln {

std::string read_file(const std::filesystem::path& file);
/// Creates its folders too.
void write_file(const std::filesystem::path& file, std::string_view content);

/// A private folder under TMPDIR, removed with its contents.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

/// Found from where the library itself was loaded, so that an installation can be moved.
std::filesystem::path module_folder();
std::filesystem::path command_file();

}  // namespace kiln
