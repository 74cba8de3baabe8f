#pragma once

#include <zlib.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace kiln::tuner {

/// The lines of a plain or gzipped file.
class LineReader {
 public:
  explicit LineReader(const std::filesystem::path& file);

  /// Valid until the next call. It keeps its line end.
  std::optional<std::string_view> next();
  std::int64_t line_number() const { return line_number_; }

 private:
  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream_{nullptr, gzclose};
  std::vector<char> line_;
  std::int64_t line_number_ = 0;
};

}  // namespace kiln::tuner
