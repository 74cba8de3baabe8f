#pragma once

#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "cache/access.hpp"
#include "cache/rows.hpp"
#include "cache/store_error.hpp"

namespace kiln::cache {

/// An open SQLite file, whatever it holds. Every failure is a StoreError.
class Connection {
 public:
  Connection(std::filesystem::path file, Access access, Patience patience);
  /// An empty database that goes with this object. Its errors name `file`.
  explicit Connection(std::filesystem::path file);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  const std::filesystem::path& file() const { return file_; }
  SQLite::Database& database() { return *database_; }
  void set_patience(Patience patience) { patience_ = patience; }

  /// Turns what SQLite and the file system throw into a StoreError.
  void guarded(const std::function<void()>& action);
  void run_script(const std::string& sql);
  /// All of `action` or none of it. Within another transaction it is a part of that.
  void transact(Access access, const std::function<void()>& action);

  /// `visit` may return false to stop.
  template <class Record, class Visit>
  void for_each(const std::string& query, Visit visit, const auto&... values) {
    with_statement(query, [&](SQLite::Statement& statement) {
      Parameters(statement).add_all(values...);
      while (statement.executeStep()) {
        Record record{};
        Row(statement).read(record);
        if constexpr (std::is_void_v<std::invoke_result_t<Visit, Record>>) {
          visit(std::move(record));
        } else if (!visit(std::move(record))) {
          return;
        }
      }
    });
  }

  template <class Record>
  std::vector<Record> select(const std::string& query, const auto&... values) {
    std::vector<Record> records;
    for_each<Record>(query, [&](Record record) { records.push_back(std::move(record)); }, values...);
    return records;
  }

  template <class Record>
  std::optional<Record> first(const std::string& query, const auto&... values) {
    std::optional<Record> found;
    const auto keep_and_stop = [&](Record record) {
      found = std::move(record);
      return false;
    };
    for_each<Record>(query, keep_and_stop, values...);
    return found;
  }

  std::int64_t number(const std::string& query) { return first<std::int64_t>(query).value_or(0); }

  /// Returns the number of rows changed.
  int execute(const std::string& query, const auto&... values) {
    int changes = 0;
    with_statement(query, [&](SQLite::Statement& statement) {
      Parameters(statement).add_all(values...);
      changes = statement.exec();
    });
    return changes;
  }

  /// Fewer at the end of the file. They come through SQLite's descriptor, as closing another would drop this
  /// process's locks.
  std::string raw_bytes(std::int64_t offset, int count);

 private:
  static int wait_for_lock(void* connection, int earlier_tries);
  void with_statement(const std::string& query, const std::function<void(SQLite::Statement&)>& use);

  std::filesystem::path file_;
  std::chrono::steady_clock::duration patience_{};
  std::unique_ptr<SQLite::Database> database_;
  std::map<std::string, SQLite::Statement> idle_statements_;
};

}  // namespace kiln::cache
