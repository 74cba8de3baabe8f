#pragma once

namespace SQLite {
class Database;
}

namespace kiln::cache {

constexpr int schema_version = 1;

/// Whether the database has no tables yet. Throws if it is not kiln's, or is from a newer kiln.
bool is_blank(SQLite::Database& database);

/// Creates the tables unless another process has just done so.
void create_schema(SQLite::Database& database);

}  // namespace kiln::cache
