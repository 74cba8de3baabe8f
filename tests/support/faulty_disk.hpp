#pragma once

#include <sqlite3.h>

#include <atomic>
#include <climits>

namespace kiln::test {

/// Until the end of the scope, fails one of the calls that SQLite makes to the system, or all from that one
/// on.
class FaultyDisk {
 public:
  FaultyDisk(int failing_call, bool stays_broken) {
    calls = 0;
    first_failure = failing_call;
    last_failure = stays_broken ? INT_MAX : failing_call;
    real_system = sqlite3_vfs_find(nullptr);
    faulty_system = *real_system;
    faulty_system.zName = "faulty";
    faulty_system.xOpen = open;
    faulty_system.xDelete = [](sqlite3_vfs*, const char* name, int sync) {
      return fails() ? SQLITE_IOERR_DELETE : real_system->xDelete(real_system, name, sync);
    };
    faulty_system.xAccess = [](sqlite3_vfs*, const char* name, int flags, int* result) {
      return fails() ? SQLITE_IOERR_ACCESS : real_system->xAccess(real_system, name, flags, result);
    };
    sqlite3_vfs_register(&faulty_system, 1);
  }
  FaultyDisk(const FaultyDisk&) = delete;
  FaultyDisk& operator=(const FaultyDisk&) = delete;
  ~FaultyDisk() {
    first_failure = INT_MAX;
    sqlite3_vfs_register(real_system, 1);
  }

  static bool has_failed() { return calls > first_failure; }

 private:
  static bool fails() {
    const int call = calls++;
    return call >= first_failure && call <= last_failure;
  }

  /// A database and its journal have different methods.
  template <int kind>
  struct Methods {
    static inline const sqlite3_io_methods* real;
    static inline sqlite3_io_methods faulty;

    template <auto method, int error, class... Arguments>
    static int call(sqlite3_file* file, Arguments... arguments) {
      return fails() ? error : (real->*method)(file, arguments...);
    }

    static void wrap(sqlite3_file* file) {
      using All = sqlite3_io_methods;
      if (!real) {
        faulty = *(real = file->pMethods);
        faulty.xRead = call<&All::xRead, SQLITE_IOERR_READ>;
        faulty.xWrite = call<&All::xWrite, SQLITE_FULL>;
        faulty.xTruncate = call<&All::xTruncate, SQLITE_IOERR_TRUNCATE>;
        faulty.xSync = call<&All::xSync, SQLITE_IOERR_FSYNC>;
        faulty.xFileSize = call<&All::xFileSize, SQLITE_IOERR_FSTAT>;
        faulty.xLock = call<&All::xLock, SQLITE_IOERR_LOCK>;
        faulty.xUnlock = call<&All::xUnlock, SQLITE_IOERR_UNLOCK>;
        faulty.xCheckReservedLock = call<&All::xCheckReservedLock, SQLITE_IOERR_CHECKRESERVEDLOCK>;
      }
      file->pMethods = &faulty;
    }
  };

  static int open(sqlite3_vfs* /*system*/, const char* name, sqlite3_file* file, int flags,
                  int* opened_flags) {
    file->pMethods = nullptr;
    const int status =
        fails() ? SQLITE_CANTOPEN : real_system->xOpen(real_system, name, file, flags, opened_flags);
    if (status == SQLITE_OK)
      (flags & SQLITE_OPEN_MAIN_DB) != 0 ? Methods<0>::wrap(file) : Methods<1>::wrap(file);
    return status;
  }

  static inline std::atomic<int> calls;
  static inline std::atomic<int> first_failure;
  static inline std::atomic<int> last_failure;
  static inline sqlite3_vfs* real_system;
  static inline sqlite3_vfs faulty_system;
};

}  // namespace kiln::test
