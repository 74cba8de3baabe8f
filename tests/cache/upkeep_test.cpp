#include "tests/support/records.hpp"

namespace kiln::test {
namespace {

std::string keys_left(const cache::Store& store) {
  std::string keys;
  for (const char* key : {"a", "b", "c", "d"})
    if (store.code(key, "one")) keys += key;
  return keys;
}

TEST(Upkeep, CodeGoesLeastRecentlyUsedFirstAndWinnersNever) {
  cache::Store store = open_cache();
  store.put(winner("n=8"));
  for (const char* key : {"a", "b", "c", "d"}) store.put(code("one", key));
  run_sql(cache_file(), "UPDATE code_use SET used_at = unicode(key); DELETE FROM code_use WHERE key = 'c'");
  store.put(cache::CodeUse{"a", "one", 1000});
  store.put(cache::CodeUse{"d", "one", 1});
  const auto size = std::ssize(code().bytes);
  EXPECT_EQ(cache::evict_code_beyond(store, 4 * size), 0);
  EXPECT_EQ(cache::evict_code_beyond(store, 4 * size - 1), 1);
  EXPECT_EQ(keys_left(store), "abd");
  EXPECT_EQ(cache::evict_code_unused_since(store, 'd'), 1);
  EXPECT_EQ(keys_left(store), "ad");
  cache::evict_code_beyond(store, size);
  EXPECT_EQ(keys_left(store), "a");
  cache::evict_code_beyond(store, 0);
  EXPECT_EQ(keys_left(store), "");
  EXPECT_EQ(store.winners().size(), 1U);
}

}  // namespace
}  // namespace kiln::test
