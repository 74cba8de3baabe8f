#include <gtest/gtest.h>

#include "tests/support/sandbox.hpp"
#include "tuner/workers/compile_pool.hpp"

namespace {

/// Gives each test an empty cache, and none of the user's settings but those that choose the device.
class Isolation final : public testing::EmptyTestEventListener {
 public:
  void OnTestStart(const testing::TestInfo& /*test*/) override {
    setenv("KILN_CACHE", (folder_.emplace().path() / "cache.db").c_str(), 1);
    for (const char* name : {"KILN_SITE_CACHE", "KILN_CACHE_LIMIT", "KILN_JIT", "KILN_TUNE", "KILN_LOG"})
      unsetenv(name);
    setenv("KILN_CACHE_SHARED", "no", 1);
  }

  void OnTestEnd(const testing::TestInfo& /*test*/) override {
    kiln::finish_background_work();
    folder_.reset();
  }

 private:
  std::optional<kiln::TemporaryFolder> folder_;
};

}  // namespace

int main(int argc, char** argv) {
  // A test's own pool of compilers starts this program.
  if (argc > 1 && argv[1] == std::string_view("worker")) {
    kiln::tuner::serve_compiles();
    return 0;
  }
  setenv("RC_PARAMS", "seed=1 max_success=40", 0);
  testing::InitGoogleTest(&argc, argv);
  // A GPU's context does not survive a fork.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  testing::UnitTest::GetInstance()->listeners().Append(new Isolation);
  return RUN_ALL_TESTS();
}
