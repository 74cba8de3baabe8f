// Reads rows straight from a database's pages, by SQLite's documented file format. A query follows the tree
// from its root, so one damaged page can hide a whole table from it; and SQLite's own recovery is not in its
// library.
#pragma once

#include <functional>
#include <vector>

#include "cache/connection.hpp"

namespace kiln::cache {

/// Visits each well-formed record of every table and index, without knowing which it belongs to. In a table
/// without row ids the key's columns come first.
void scan_pages(Connection& file, const std::function<void(const std::vector<RawValue>&)>& visit);

}  // namespace kiln::cache
