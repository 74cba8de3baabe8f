#include "cache/schema.hpp"

#include <fmt/format.h>

#include <array>

#include "cache/connection.hpp"

namespace kiln::cache {
namespace {

constexpr int application_id = 0x6b696c6e;  // "kiln"

struct Format {
  /// From the format before.
  const char* migration;
  /// Temporary objects that stand in for all that later formats have added.
  const char* disguise;
};

constexpr std::array<Format, schema_version> formats{{
    {R"sql(
CREATE TABLE winners (
  architecture TEXT NOT NULL, compute_units INTEGER NOT NULL, operation TEXT NOT NULL, problem TEXT NOT NULL,
  device_name TEXT NOT NULL, config TEXT NOT NULL, input TEXT NOT NULL, build TEXT NOT NULL,
  time_us REAL NOT NULL, default_time_us REAL NOT NULL, noise REAL NOT NULL, tuned_at INTEGER NOT NULL,
  on_look_alike INTEGER NOT NULL,
  PRIMARY KEY (operation, architecture, compute_units, problem)
) WITHOUT ROWID;

CREATE TABLE measurements (
  architecture TEXT NOT NULL, compute_units INTEGER NOT NULL, operation TEXT NOT NULL, problem TEXT NOT NULL,
  input TEXT NOT NULL, config TEXT NOT NULL, build TEXT NOT NULL,
  outcome TEXT NOT NULL, reason TEXT NOT NULL, time_us REAL,
  PRIMARY KEY (operation, architecture, compute_units, problem, input, config, build)
) WITHOUT ROWID;

CREATE TABLE seen (
  architecture TEXT NOT NULL, compute_units INTEGER NOT NULL, operation TEXT NOT NULL, problem TEXT NOT NULL,
  sample TEXT NOT NULL, is_slow_to_tune INTEGER NOT NULL,
  PRIMARY KEY (operation, architecture, compute_units, problem)
);

CREATE TABLE code (
  key TEXT NOT NULL, compiler TEXT NOT NULL, target TEXT NOT NULL, entry TEXT NOT NULL,
  registers INTEGER NOT NULL, shared_bytes INTEGER NOT NULL, scratch_bytes INTEGER NOT NULL,
  checksum TEXT NOT NULL, bytes BLOB NOT NULL,
  PRIMARY KEY (key, compiler)
);
)sql",
     R"sql(
CREATE TEMP VIEW winners AS SELECT *, '' AS request FROM main.winners;
CREATE TEMP VIEW code_use AS SELECT key, compiler, 0 AS used_at FROM code WHERE false;
CREATE TEMP VIEW kernel_files AS SELECT '' AS operation, '' AS path WHERE false;
)sql"},
    // The time of use has a table of its own, since SQLite rewrites a whole row to change it.
    {R"sql(
ALTER TABLE winners ADD COLUMN request TEXT NOT NULL DEFAULT '';

CREATE TABLE code_use (
  key TEXT NOT NULL, compiler TEXT NOT NULL, used_at INTEGER NOT NULL,
  PRIMARY KEY (key, compiler)
) WITHOUT ROWID;

CREATE TABLE kernel_files (operation TEXT NOT NULL PRIMARY KEY, path TEXT NOT NULL) WITHOUT ROWID;
)sql",
     ""},
}};

}  // namespace

int format_of(Connection& connection) {
  std::int64_t owner = 0;
  std::int64_t format = 0;
  bool is_blank = false;
  connection.transact(Access::read, [&] {
    owner = connection.number("PRAGMA application_id");
    format = connection.number("PRAGMA user_version");
    is_blank = owner == 0 && connection.number("SELECT count(*) FROM sqlite_schema") == 0;
  });
  if (is_blank) return 0;
  if (owner != application_id) throw StoreError(connection.file(), "it is another program's database");
  if (format > schema_version)
    throw StoreError(connection.file(),
                     fmt::format("it has format {}, from a newer kiln; this one reads formats up to {}",
                                 format, schema_version));
  if (format < 1) throw StoreError(connection.file(), "it has lost its format number", true);
  return static_cast<int>(format);
}

bool is_marked_as_ours(Connection& connection) {
  constexpr int user_version_at = 60;
  constexpr int application_id_at = 68;
  if (!connection.raw_bytes(0, 16).starts_with(sqlite_signature)) {
    // The header has been hit, but the schema's text lies at the other end of the first page. A dump or an
    // archive has that text too, but not the first two tables' pages in their places.
    constexpr int page = 4096;
    const auto starts_table = [&](int at) {
      return connection.raw_bytes(at, 1) == "\x02" || connection.raw_bytes(at, 1) == "\x0a";
    };
    const std::string first_page = connection.raw_bytes(0, page);
    return first_page.contains(std::string_view(formats[0].migration).substr(1, 120)) &&
           connection.raw_bytes(0, 3 * page).contains('\0') && starts_table(page) && starts_table(2 * page);
  }
  // Both are big-endian, so they compare as text.
  return connection.raw_bytes(application_id_at, 4) == "kiln" &&
         connection.raw_bytes(user_version_at, 4) <= std::string{0, 0, 0, schema_version};
}

void upgrade(Connection& connection) {
  connection.transact(Access::write, [&] {
    for (auto done = static_cast<std::size_t>(format_of(connection)); done < formats.size(); ++done)
      connection.run_script(fmt::format("{} PRAGMA application_id = {}; PRAGMA user_version = {}",
                                        formats[done].migration, application_id, done + 1));
  });
}

void disguise_as_present(Connection& connection, int format) {
  // A read-only container may have no temporary folder either.
  connection.run_script(fmt::format("PRAGMA temp_store = MEMORY; {}",
                                    formats.at(static_cast<std::size_t>(format - 1)).disguise));
}

std::vector<std::string> altered_tables(Connection& connection) {
  Connection model(connection.file());
  upgrade(model);
  const std::string columns = "SELECT name FROM pragma_table_info(?)";
  std::vector<std::string> tables =
      model.select<std::string>("SELECT name FROM sqlite_schema WHERE type = 'table'");
  std::erase_if(tables, [&](const std::string& table) {
    return connection.select<std::string>(columns, table) == model.select<std::string>(columns, table);
  });
  return tables;
}

}  // namespace kiln::cache
