#include "cache/repair.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "cache/connection.hpp"
#include "cache/page_scan.hpp"
#include "cache/private_files.hpp"
#include "cache/schema.hpp"
#include "cache/upkeep.hpp"

namespace kiln::cache {
namespace {

namespace fs = std::filesystem;

/// Any failure but damage is thrown on, so that a passing fault of the disk costs nothing.
bool is_sound(const fs::path& file, Access access, Patience patience) {
  try {
    return structural_faults(Store(file, access, patience)).empty();
  } catch (const StoreError& error) {
    if (!error.suggests_damage()) throw;
    return false;
  }
}

/// Holds until the connection closes, however broken the content is.
void lock_out_others(Connection& connection) {
  sqlite3_db_config(connection.database().getHandle(), SQLITE_DBCONFIG_RESET_DATABASE, 1, nullptr);
  connection.run_script("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; ROLLBACK");
}

fs::path unused_name_beside(const fs::path& file) {
  for (int number = 1;; ++number)
    if (fs::path name = fmt::format("{}.damaged-{}", file.string(), number); !fs::exists(name)) return name;
}

void copy_bytes(Connection& from, const fs::path& to) {
  constexpr int chunk = 1 << 16;
  create_private_file(to);
  std::ofstream stream(to, std::ios::binary);
  for (std::int64_t at = 0; stream; at += chunk) {
    const std::string bytes = from.raw_bytes(at, chunk);
    if (bytes.empty()) break;
    stream << bytes;
  }
  stream.close();
  if (!stream) throw StoreError(from.file(), "it is damaged, and cannot be copied to " + to.string());
}

/// Tells a table's rows from all other records, by the kinds of their values.
struct Shape {
  /// Text, integer, number, number or null, and blob.
  std::string_view kinds;
  const char* insert;
};

// Free pages may hold a winner's predecessor.
constexpr const char* insert_winner =
    "REPLACE INTO winners SELECT ?2, ?3, ?1, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ifnull(?14, '') "
    "WHERE NOT EXISTS ("
    "SELECT 1 FROM winners WHERE (operation, architecture, compute_units, problem) = (?1, ?2, ?3, ?4) AND "
    "tuned_at > ?12)";

constexpr Shape shapes[] = {
    {"ttitttttnnniit", insert_winner},
    {"ttitttttnnnii", insert_winner},
    {"ttitttttt?", "REPLACE INTO measurements VALUES (?2, ?3, ?1, ?4, ?5, ?6, ?7, ?8, ?9, ?10)"},
    {"tt", "REPLACE INTO kernel_files VALUES (?, ?)"},
    {"tittti", "REPLACE INTO seen VALUES (?, ?, ?, ?, ?, ?)"},
    {"ttttiiitb", "REPLACE INTO code VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"}};

bool is_of_kind(const RawValue& value, char kind) {
  if (const double* real = std::get_if<double>(&value); real && std::isnan(*real)) return false;
  constexpr std::string_view kinds_by_alternative[] = {"?", "in?", "n?", "t", "b"};
  return kinds_by_alternative[value.index()].contains(kind);
}

/// Returns the number of winners kept.
std::int64_t rebuild(Connection& damaged) {
  Store rebuilt = Store::empty(damaged.file());
  rebuilt.transact([&] {
    scan_pages(damaged, [&](const std::vector<RawValue>& record) {
      // A user may have added columns.
      const auto start_for = [&](const Shape& shape) {
        return std::span(record).first(std::min(shape.kinds.size(), record.size()));
      };
      const Shape* shape = std::ranges::find_if(shapes, [&](const Shape& one) {
        return std::ranges::equal(start_for(one), one.kinds, is_of_kind) &&
               (one.kinds.size() > 2 || record.size() == 2);
      });
      if (shape != std::end(shapes)) rebuilt.connection().execute(shape->insert, start_for(*shape));
    });
    erase_damaged_code(rebuilt);
  });
  // In place, so that other processes' locks and journals stay those of the file that they have open.
  damaged.guarded([&] {
    if (SQLite::Backup(damaged.database(), rebuilt.connection().database()).executeStep() != SQLITE_DONE)
      throw StoreError(damaged.file(), "it is damaged, and cannot be rebuilt");
  });
  return rebuilt.connection().number("SELECT count(*) FROM winners");
}

}  // namespace

std::optional<std::string> repair(const fs::path& file, Patience patience) {
  Connection damaged(file, Access::read, patience);
  if (!is_marked_as_ours(damaged) || is_sound(file, Access::read, patience)) return std::nullopt;
  lock_out_others(damaged);
  std::optional<std::string> done;
  fs::path copy;
  std::error_code ignored;
  try {
    damaged.guarded([&] {
      copy_bytes(damaged, copy = unused_name_beside(file));
      // Another process may have repaired it meanwhile.
      if (is_sound(copy, Access::glance, {})) return;
      const std::int64_t winners = rebuild(damaged);
      done = fmt::format(
          "the cache {} was damaged, and is rebuilt with the {} winners that could be read; {} is "
          "the file as it was",
          file.string(), winners, copy.string());
    });
  } catch (const StoreError&) {
    fs::remove(copy, ignored);
    throw;
  }
  if (!done) fs::remove(copy, ignored);
  return done;
}

}  // namespace kiln::cache
