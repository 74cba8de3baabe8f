#include "cache/upkeep.hpp"

#include "cache/connection.hpp"
#include "cache/schema.hpp"

namespace kiln::cache {
namespace {

/// `chosen` selects row ids.
int erase_code(Store& store, const std::string& chosen, const auto&... values) {
  int erased = 0;
  store.transact([&] {
    erased = store.connection().execute("DELETE FROM code WHERE rowid IN (" + chosen + ")", values...);
    if (erased > 0)
      store.connection().execute(
          "DELETE FROM code_use WHERE (key, compiler) NOT IN (SELECT key, compiler FROM code)");
  });
  return erased;
}

}  // namespace

Totals totals_of(const Store& store) {
  Connection& connection = store.connection();
  return {format_of(connection), connection.number("SELECT count(*) FROM measurements"),
          connection.number("SELECT count(*) FROM measurements WHERE time_us IS NULL"),
          connection.number("SELECT count(*) FROM seen")};
}

std::vector<std::string> structural_faults(const Store& store) {
  std::vector<std::string> faults = store.connection().select<std::string>("PRAGMA main.integrity_check(10)");
  std::erase(faults, "ok");
  for (const std::string& table : altered_tables(store.connection()))
    faults.push_back("the table " + table + " is missing or has other columns");
  return faults;
}

std::vector<Code> damaged_code(const Store& store) {
  std::vector<Code> damaged;
  store.connection().for_each<CheckedCode>("SELECT * FROM code", [&](CheckedCode checked) {
    if (!checked.is_intact) damaged.emplace_back(std::move(checked.code)).bytes = {};
  });
  return damaged;
}

int evict_code_beyond(Store& store, std::int64_t limit_bytes) {
  Connection& connection = store.connection();
  // Most caches are smaller than the limit as a whole, which costs nothing to learn.
  if (connection.number("PRAGMA page_count") * connection.number("PRAGMA page_size") <= limit_bytes) return 0;
  return erase_code(
      store,
      "SELECT id FROM (SELECT id, sum(size) OVER (ORDER BY used_at DESC, id DESC) AS total FROM "
      "(SELECT code.rowid AS id, length(bytes) AS size, used_at "
      "FROM code LEFT JOIN code_use USING (key, compiler))) WHERE total > ?",
      limit_bytes);
}

int evict_code_unused_since(Store& store, std::int64_t seconds_since_1970) {
  return erase_code(
      store,
      "SELECT code.rowid FROM code LEFT JOIN code_use USING (key, compiler) WHERE ifnull(used_at, 0) < ?",
      seconds_since_1970);
}

int erase_damaged_code(Store& store) {
  int erased = 0;
  for (const Code& code : damaged_code(store))
    erased +=
        erase_code(store, "SELECT rowid FROM code WHERE key = ? AND compiler = ?", code.key, code.compiler);
  return erased;
}

int erase_measurements(Store& store) { return store.connection().execute("DELETE FROM measurements"); }

void compact(Store& store) { store.connection().run_script("VACUUM"); }

}  // namespace kiln::cache
