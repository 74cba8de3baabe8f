// What tests share: their folder, the environment, the data, and how to expect an error.
#pragma once

#include <gmock/gmock.h>

#include <kiln/kiln.hpp>

#include "cache/sqlite.hpp"
#include "cache/store.hpp"
#include "runtime/api/boundary.hpp"
#include "runtime/engine/background.hpp"
#include "runtime/support/files.hpp"

namespace kiln::test {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr kiln_datatype f32 = kiln_datatype_f32_r;

inline std::filesystem::path cache_file() { return Settings::from_environment().cache; }
/// With all that this process's calls have noted.
inline cache::Store open_cache() {
  finish_background_work();
  return {cache_file(), cache::Access::write};
}
inline std::filesystem::path beside_cache(const char* name) { return cache_file().replace_filename(name); }

inline void run_sql(const std::filesystem::path& file, const char* sql) {
  SQLite::Database(file.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE).exec(sql);
}

inline std::filesystem::path data_folder() { return KILN_DATA_DIR; }

/// Sets a variable, or with null unsets it, until the end of the scope.
class ScopedVariable {
 public:
  ScopedVariable(const char* name, const char* value) : name_(name), previous_(environment_variable(name)) {
    set(value);
  }
  ScopedVariable(const char* name, const std::string& value) : ScopedVariable(name, value.c_str()) {}
  ScopedVariable(const ScopedVariable&) = delete;
  ScopedVariable& operator=(const ScopedVariable&) = delete;
  ~ScopedVariable() { set(previous_ ? previous_->c_str() : nullptr); }

 private:
  void set(const char* value) const { value ? setenv(name_, value, 1) : unsetenv(name_); }

  const char* name_;
  std::optional<std::string> previous_;
};

inline Executor& executor(const Handle& handle) { return executor_of(handle.get()); }
inline const DeviceInfo& device_info() { return executor(Handle()).device().info(); }
inline bool on_emulator() { return device_info().backend == "emulator"; }

/// Three other tests may each hold 8 GiB meanwhile.
inline bool has_room_for_gibibytes(std::size_t own) {
  return !on_emulator() && device_info().memory_bytes >= (own + 3 * 8 + 4) << 30;
}

/// "STATUS: message" of what the action throws, or "no error".
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return fmt::format("{}: {}", kiln_get_status_name(error.status()), error.what());
  } catch (const std::exception& error) {
    return error.what();
  }
  return "no error";
}

/// What the action and its background work print to the standard error.
inline std::string warnings_of(const std::function<void()>& action) {
  testing::internal::CaptureStderr();
  action();
  finish_background_work();
  return testing::internal::GetCapturedStderr();
}

/// Runs on the emulator at both wave sizes, or once on the GPU.
class EachWave : public testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    if (GetParam() != device_info().architecture.wave_size) GTEST_SKIP() << "this GPU has another wave size";
  }

 private:
  ScopedVariable wave_{"KILN_EMULATOR_WAVE", std::to_string(GetParam())};
};

}  // namespace kiln::test

#define KILN_FOR_EACH_WAVE(suite) \
  INSTANTIATE_TEST_SUITE_P(Wave, suite, testing::Values(32, 64), testing::PrintToStringParamName())

#define KILN_SKIP_WITHOUT_CAPTURE() \
  if (!kiln::test::device_info().can_capture) GTEST_SKIP() << "this runtime cannot capture a launch"

#define KILN_SKIP_UNLESS_A_NAMED_TARGET()                                    \
  if (!kiln::find_architecture(kiln::test::device_info().architecture.name)) \
  GTEST_SKIP() << "`kiln compile` does not know this GPU"

#define KILN_SKIP_WITHOUT_DATA()                           \
  if (!std::filesystem::exists(kiln::test::data_folder())) \
  GTEST_SKIP() << "no data in " << kiln::test::data_folder()
