#include "cache/connection.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <system_error>
#include <thread>

#include "cache/private_files.hpp"

namespace kiln::cache {
namespace {

namespace fs = std::filesystem;

std::string uri_of_unchanging(const fs::path& file) {
  std::string uri = "file://";
  for (const char letter : file.string())
    uri += letter == '/' ? "/" : fmt::format("%{:02x}", static_cast<unsigned char>(letter));
  return uri + "?immutable=1";
}

}  // namespace

Connection::Connection(fs::path file, Access access, Patience patience)
    : file_(std::move(file)), patience_(patience) {
  guarded([&] {
    // An absolute path cannot be taken for ":memory:" or a URI.
    const fs::path path = fs::absolute(file_);
    if (access == Access::write) create_private_file(path);
    if (const fs::file_status status = fs::status(path); !fs::is_regular_file(status))
      throw StoreError(file_, fs::exists(status) ? "it is not a file" : "no such file");
    // Asked for write access to a read-only file, SQLite settles for less.
    database_ =
        access == Access::glance
            ? std::make_unique<SQLite::Database>(
                  uri_of_unchanging(path), SQLite::OPEN_READONLY | SQLite::OPEN_URI | SQLite::OPEN_NOMUTEX)
            : std::make_unique<SQLite::Database>(path.string(),
                                                 SQLite::OPEN_READWRITE | SQLite::OPEN_NOMUTEX);
    sqlite3_busy_handler(database_->getHandle(), wait_for_lock, this);
    // Views and triggers in a file from elsewhere are code that could run without end.
    for (const int feature : {SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_VIEW})
      sqlite3_db_config(database_->getHandle(), feature, 0, nullptr);
  });
}

Connection::Connection(fs::path file) : file_(std::move(file)) {
  guarded([&] { database_ = std::make_unique<SQLite::Database>("", SQLite::OPEN_READWRITE); });
}

Connection::~Connection() = default;

/// SQLite's own handler sleeps ever longer, so that among many writers the one that waited longest starves.
int Connection::wait_for_lock(void* connection, int earlier_tries) {
  Connection& self = *static_cast<Connection*>(connection);
  if (self.patience_ <= Patience()) return 0;
  const auto start = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(std::chrono::microseconds(100) * std::min(earlier_tries + 1, 20));
  self.patience_ -= std::chrono::steady_clock::now() - start;
  return 1;
}

void Connection::guarded(const std::function<void()>& action) {
  try {
    action();
  } catch (const SQLite::Exception& error) {
    // A missing table is a plain error, and a missing column has no code.
    const int code = error.getErrorCode();
    throw StoreError(file_, error.what(),
                     code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR || code < 0);
  } catch (const std::system_error& error) {
    throw StoreError(file_, error.what());
  }
}

void Connection::run_script(const std::string& sql) {
  guarded([&] { database_->exec(sql); });
}

void Connection::transact(Access access, const std::function<void()>& action) {
  if (sqlite3_get_autocommit(database_->getHandle()) == 0) {
    action();
    return;
  }
  // A writer takes its lock at the start: SQLite does not wait when a transaction that has read wants to
  // write.
  execute(access == Access::write ? "BEGIN IMMEDIATE" : "BEGIN");
  try {
    action();
    execute("COMMIT");
  } catch (...) {
    database_->tryExec("ROLLBACK");
    throw;
  }
}

void Connection::with_statement(const std::string& query,
                                const std::function<void(SQLite::Statement&)>& use) {
  guarded([&] {
    // Taken out while in use, so that a visitor may run the same query and a failed one is dropped.
    auto idle = idle_statements_.extract(query);
    if (!idle) idle = idle_statements_.extract(idle_statements_.try_emplace(query, *database_, query).first);
    use(idle.mapped());
    idle.mapped().reset();
    idle.mapped().clearBindings();
    idle_statements_.insert(std::move(idle));
  });
}

std::string Connection::raw_bytes(std::int64_t offset, int count) {
  sqlite3_file* opened = nullptr;
  sqlite3_file_control(database_->getHandle(), "main", SQLITE_FCNTL_FILE_POINTER,
                       static_cast<void*>(&opened));
  sqlite3_int64 size = 0;
  if (opened->pMethods->xFileSize(opened, &size) != SQLITE_OK) throw StoreError(file_, "cannot read it");
  std::string bytes(static_cast<std::size_t>(std::clamp<std::int64_t>(size - offset, 0, count)), '\0');
  if (opened->pMethods->xRead(opened, bytes.data(), static_cast<int>(bytes.size()), offset) != SQLITE_OK)
    throw StoreError(file_, "cannot read it");
  return bytes;
}

}  // namespace kiln::cache
