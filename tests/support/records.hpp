// Made-up records, for tests of the cache itself.
#pragma once

#include "cache/upkeep.hpp"
#include "tests/support/sandbox.hpp"

namespace kiln::test {

inline cache::Subject subject(const std::string& problem = "n=8") { return {"gfx90a", 104, "op", problem}; }

inline cache::Winner winner(const std::string& problem, const std::string& config = "config",
                            std::int64_t tuned_at = 1) {
  return {subject(problem), "MI210", config, "input", "build", 2.5, 5, 0.01, tuned_at};
}

inline cache::Code code(const std::string& compiler = "one", const std::string& key = "key") {
  return {key, compiler, "gfx90a", "entry", {32, 1024, 8}, std::string("\177ELF\0\377", 6)};
}

inline void expect_sound(const cache::Store& store) {
  EXPECT_THAT(cache::structural_faults(store), IsEmpty());
  EXPECT_THAT(cache::damaged_code(store), IsEmpty());
}

/// In place, as a failing disk would.
inline void overwrite(const std::filesystem::path& file, std::size_t offset, std::size_t count) {
  std::string bytes = read_file(file);
  bytes.replace(offset, count, count, '\x5a');
  write_file(file, bytes);
}

}  // namespace kiln::test
