#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kiln::cache {

class Connection;

constexpr int schema_version = 2;
/// What every SQLite file starts with.
constexpr std::string_view sqlite_signature = "SQLite format 3";

/// 0 if it has no tables yet. Throws if it is not kiln's, or is from a newer kiln.
int format_of(Connection& connection);
/// Goes by the first page's bytes, for a file that SQLite may be unable to read.
bool is_marked_as_ours(Connection& connection);

/// Creates or migrates the tables, unless another process has just done so.
void upgrade(Connection& connection);
/// Makes a file of an older format read like the present one, without writing to it.
void disguise_as_present(Connection& connection, int format);

/// The tables that are missing or have other columns.
std::vector<std::string> altered_tables(Connection& connection);

}  // namespace kiln::cache
