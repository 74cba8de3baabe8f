#pragma once

#include <SQLiteCpp/Database.h>

namespace kiln::cache {

/// Takes the write lock at the start: SQLite does not wait when a transaction that has read wants to write.
class WriteTransaction {
 public:
  explicit WriteTransaction(SQLite::Database& database) : database_(database) {
    database_.exec("BEGIN IMMEDIATE");
  }
  WriteTransaction(const WriteTransaction&) = delete;
  WriteTransaction& operator=(const WriteTransaction&) = delete;
  ~WriteTransaction() {
    if (!committed_) database_.tryExec("ROLLBACK");
  }

  void commit() {
    database_.exec("COMMIT");
    committed_ = true;
  }

 private:
  SQLite::Database& database_;
  bool committed_ = false;
};

}  // namespace kiln::cache
