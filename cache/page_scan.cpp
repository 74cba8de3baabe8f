#include "cache/page_scan.hpp"

#include <algorithm>
#include <array>
#include <bit>

namespace kiln::cache {
namespace {

constexpr std::size_t usual_page_bytes = 4096;
constexpr std::size_t page_number_bytes = 4;

enum PageKind : std::uint8_t { index_interior = 2, index_leaf = 10, table_leaf = 13 };

/// Throws std::out_of_range at the end of its bytes, which is how damage mostly shows.
class Cursor {
 public:
  explicit Cursor(std::string_view bytes, std::size_t start = 0) : rest_(bytes.substr(start)) {}

  bool is_at_end() const { return rest_.empty(); }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = rest_.substr(count);
    return taken;
  }

  std::uint64_t big_endian(std::size_t count) {
    std::uint64_t number = 0;
    for (const char byte : take(count)) number = number << 8 | static_cast<unsigned char>(byte);
    return number;
  }

  std::uint64_t varint() {
    std::uint64_t number = 0;
    for (int i = 0; i < 8; ++i) {
      const std::uint64_t byte = big_endian(1);
      number = number << 7 | (byte & 0x7f);
      if (byte < 0x80) return number;
    }
    return number << 8 | big_endian(1);
  }

 private:
  std::string_view rest_;
};

RawValue value_of(std::uint64_t serial_type, Cursor& body) {
  if (serial_type >= 12) {
    std::string bytes(body.take((serial_type - 12) / 2));
    return serial_type % 2 == 1 ? RawValue(std::move(bytes)) : RawBlob{std::move(bytes)};
  }
  if (serial_type == 0) return {};
  if (serial_type == 7) return std::bit_cast<double>(body.big_endian(8));
  if (serial_type == 8 || serial_type == 9) return static_cast<std::int64_t>(serial_type - 8);
  const std::size_t width = std::array<std::size_t, 6>{1, 2, 3, 4, 6, 8}.at(serial_type - 1);
  const std::size_t unused_bits = 64 - 8 * width;
  return static_cast<std::int64_t>(body.big_endian(width) << unused_bits) >> unused_bits;
}

std::vector<RawValue> record_in(std::string_view payload) {
  const std::size_t header_bytes = Cursor(payload).varint();
  Cursor header(payload.substr(0, header_bytes));
  Cursor body(payload, header_bytes);
  header.varint();
  std::vector<RawValue> values;
  while (!header.is_at_end()) values.push_back(value_of(header.varint(), body));
  if (!body.is_at_end()) throw std::out_of_range("bytes are left over");
  return values;
}

class Pages {
 public:
  explicit Pages(Connection& file) : file_(file) {
    const std::string header = file.raw_bytes(0, 18);
    std::size_t stated = header.size() == 18 ? Cursor(header, 16).big_endian(2) : 0;
    if (stated == 1) stated = 1 << 16;
    if (header.starts_with("SQLite") && std::has_single_bit(stated) && stated >= 512) page_bytes_ = stated;
  }

  /// Short or empty at the end of the file. The first is number 1.
  std::string read(std::uint64_t number) const {
    if (number == 0) return {};
    return file_.raw_bytes(static_cast<std::int64_t>((number - 1) * page_bytes_),
                           static_cast<int>(page_bytes_));
  }

  /// Empty if the cell is damaged.
  std::vector<RawValue> record_at(std::string_view page, PageKind kind, std::size_t index) const {
    try {
      const std::size_t header_bytes = kind == index_interior ? 12 : 8;
      Cursor cell(page, Cursor(page, header_bytes + 2 * index).big_endian(2));
      if (kind == index_interior) cell.take(page_number_bytes);
      const std::size_t size = cell.varint();
      if (kind == table_leaf) cell.varint();
      return record_in(payload(cell, size, kind));
    } catch (const std::out_of_range&) {
      return {};
    }
  }

 private:
  /// What does not fit in its cell goes on in a chain of pages.
  std::string payload(Cursor& cell, std::size_t size, PageKind kind) const {
    constexpr std::size_t largest = 1 << 26;
    if (size > largest) throw std::out_of_range("no record is so large");
    const std::size_t most = kind == table_leaf ? page_bytes_ - 35 : (page_bytes_ - 12) * 64 / 255 - 23;
    if (size <= most) return std::string(cell.take(size));
    const std::size_t least = (page_bytes_ - 12) * 32 / 255 - 23;
    const std::size_t per_page = page_bytes_ - page_number_bytes;
    const std::size_t filling_last_page = least + (size - least) % per_page;
    std::string bytes(cell.take(filling_last_page <= most ? filling_last_page : least));
    for (std::uint64_t next = cell.big_endian(page_number_bytes); bytes.size() < size;) {
      const std::string page = read(next);
      Cursor overflow(page);
      next = overflow.big_endian(page_number_bytes);
      bytes += overflow.take(std::min(size - bytes.size(), per_page));
    }
    return bytes;
  }

  Connection& file_;
  std::size_t page_bytes_ = usual_page_bytes;
};

}  // namespace

void scan_pages(Connection& file, const std::function<void(const std::vector<RawValue>&)>& visit) {
  const Pages pages(file);
  // The first page holds only the schema.
  for (std::uint64_t number = 2;; ++number) {
    const std::string page = pages.read(number);
    if (page.size() < 8) return;
    const auto kind = static_cast<PageKind>(page.front());
    if (kind != index_interior && kind != index_leaf && kind != table_leaf) continue;
    const std::size_t cells = std::min<std::size_t>(Cursor(page, 3).big_endian(2), page.size() / 4);
    for (std::size_t i = 0; i < cells; ++i)
      if (const std::vector<RawValue> record = pages.record_at(page, kind, i); !record.empty()) visit(record);
  }
}

}  // namespace kiln::cache
