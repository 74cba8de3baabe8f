#include "tests/support/sandbox.hpp"

namespace kiln::test {
namespace {

TEST(Settings, ABadValueListsTheGoodOnes) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"KILN_BACKEND", "rocm", "hip, cuda, emulator"},
      {"KILN_TUNE", "on", "off, first-use"},
      {"KILN_LOG", "3", "off, warning, info"},
      {"KILN_EMULATOR_WAVE", "16", "32, 64"},
      {"KILN_EMULATOR_SEED", "-1", "whole number"},
      {"KILN_CACHE", "/", "file name or 'off'"},
      {"KILN_CACHE", "OFF", "or 'off'"},
      {"KILN_CACHE", ":memory:", "or 'off'"},
      {"KILN_CACHE", "~/a.db", "only a shell"},
      {"KILN_CACHE_LIMIT", "1 lot", "500M or 2G"},
      {"KILN_CACHE_SHARED", "1", "auto, yes, no"},
      {"KILN_JIT", "no", "on, off"},
      {"KILN_HIPRTC", "/missing.so", "library file"}};
  for (const auto& [name, value, good] : cases) {
    const ScopedVariable bad(name, value);
    EXPECT_THAT(error_of([] { Handle(); }),
                AllOf(HasSubstr("invalid_value"), HasSubstr(name), HasSubstr(value), HasSubstr(good)));
  }
}

TEST(Settings, SizesHaveBinaryUnits) {
  for (const auto& [text, bytes] :
       {std::pair{"0", 0}, {"12", 12}, {"2k", 2048}, {"1.5MB", 3 << 19}, {"1GiB", 1 << 30}})
    EXPECT_EQ(parse_size(text), bytes) << text;
  for (const char* text : {"", "G", "-1", "1e3", "1X", "99999999T"})
    EXPECT_EQ(parse_size(text), std::nullopt) << text;
}

TEST(Settings, TheCacheFollowsXdgThenHome) {
  const ScopedVariable cache("KILN_CACHE", "");
  const ScopedVariable home("HOME", "/home/me");
  const ScopedVariable xdg("XDG_CACHE_HOME", "/fast");
  EXPECT_EQ(cache_file(), "/fast/kiln/cache.db");
  const ScopedVariable relative("XDG_CACHE_HOME", "fast");
  EXPECT_EQ(cache_file(), "/home/me/.cache/kiln/cache.db");
  const ScopedVariable homeless("HOME", nullptr);
  EXPECT_EQ(cache_file(), "");
}

}  // namespace
}  // namespace kiln::test
