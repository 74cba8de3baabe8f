#include "cache/schema.hpp"

#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Statement.h>
#include <fmt/format.h>

#include "cache/write_transaction.hpp"

namespace kiln::cache {
namespace {

constexpr int application_id = 0x6b696c6e;  // "kiln"

constexpr const char* tables = R"sql(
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
)sql";

}  // namespace

bool is_blank(SQLite::Database& database) {
  // One statement, so that all three describe the same moment.
  SQLite::Statement header(database,
                           "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema) "
                           "FROM pragma_application_id, pragma_user_version");
  header.executeStep();
  const int owner = header.getColumn(0);
  const int version = header.getColumn(1);
  if (owner == 0 && header.getColumn(2).getInt() == 0) return true;
  if (owner != application_id) throw std::runtime_error("it is another program's database");
  if (version > schema_version)
    throw std::runtime_error(fmt::format("it has format {}, from a newer kiln; this one reads format {}",
                                         version, schema_version));
  return false;
}

void create_schema(SQLite::Database& database) {
  WriteTransaction transaction(database);
  if (is_blank(database)) {
    database.exec(tables);
    database.exec(
        fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, schema_version));
  }
  transaction.commit();
}

}  // namespace kiln::cache
