#include "tuner/patterns/line_reader.hpp"

#include <cstring>

#include "runtime/support/error.hpp"

namespace kiln::tuner {
namespace {

constexpr int longest_line = 1 << 20;

}  // namespace

LineReader::LineReader(const std::filesystem::path& file) : line_(longest_line) {
  std::error_code unreadable;
  const std::filesystem::file_status status = std::filesystem::status(file, unreadable);
  if (unreadable) fail(kiln_status_invalid_value, "{}", unreadable.message());
  // The tuner's worker opens it again after a restart, which a pipe would not survive.
  if (!std::filesystem::is_regular_file(status)) fail(kiln_status_invalid_value, "it is not a regular file");
  for (const char* ending : {".tar", ".tar.gz", ".tgz", ".zip", ".bz2", ".xz", ".zst", ".7z"})
    if (file.string().ends_with(ending))
      fail(kiln_status_invalid_value, "unpack the {} file first; only plain and gzipped text is read",
           ending);
  stream_.reset(gzopen(file.c_str(), "rbe"));
  if (!stream_) fail(kiln_status_invalid_value, "{}", std::strerror(errno));
  gzbuffer(stream_.get(), 1 << 18);
}

std::optional<std::string_view> LineReader::next() {
  const bool has_line = gzgets(stream_.get(), line_.data(), longest_line) != nullptr;
  const std::string_view line = has_line ? line_.data() : "";
  if (!line.ends_with('\n')) {
    int error = Z_OK;
    gzerror(stream_.get(), &error);
    if (error == Z_ERRNO) fail(kiln_status_invalid_value, "{}", std::strerror(errno));
    if (error != Z_OK)
      fail(kiln_status_invalid_value, "its gzip data is {}", error == Z_BUF_ERROR ? "cut off" : "damaged");
  }
  if (!has_line) return std::nullopt;
  ++line_number_;
  if (line_number_ == 1 && line.find('\r') < line.find_last_not_of("\r\n"))
    fail(kiln_status_invalid_value, "its lines end in CR alone; save it with LF or CRLF");
  if (line.size() + 1 == longest_line) fail(kiln_status_invalid_value, "a line is longer than 1 MiB");
  return line;
}

}  // namespace kiln::tuner
