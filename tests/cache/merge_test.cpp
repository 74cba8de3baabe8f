#include "cache/merge.hpp"

#include "tests/support/records.hpp"

namespace kiln::test {
namespace {

bool is_usable(const cache::Winner& offered) { return offered.config != "illegal"; }

TEST(Merge, KeepsALegalWinnerThenOneFromRealOperandsThenTheMoreRecent) {
  cache::Store store = open_cache();
  for (const char* problem : {"a", "b", "d", "e", "f", "g"}) store.put(winner(problem, "held", 5));
  store.put(winner("h", "illegal", 5));
  cache::Store other = cache::Store::empty("other");
  cache::Winner on_look_alike = winner("d", "newer", 6);
  on_look_alike.on_look_alike = true;
  for (const cache::Winner& offered :
       {winner("a", "older", 4), winner("b", "newer", 6), winner("c", "only", 1), on_look_alike,
        winner("e", "illegal", 6), winner("f", "edited", 5), winner("g", "held", 5), winner("h", "older", 4),
        winner("i", "illegal", 1)})
    other.put(offered);
  cache::Merge merge(store, is_usable);
  merge.take_all(other, true);
  std::vector<std::string> configs;
  for (const cache::Winner& kept : store.winners()) configs.push_back(kept.config);
  EXPECT_THAT(configs,
              ElementsAre("held", "newer", "only", "held", "held", "edited", "held", "older", "illegal"));
  EXPECT_THAT(merge.counts(), testing::FieldsAre(5, 3, 1, 3, 0, 0, 0, 0));
}

TEST(Merge, TakesOnlyCodeThatIsIntactAndTrusted) {
  open_cache().put(code("one", "sound"));
  open_cache().put(code("one", "cut"));
  run_sql(cache_file(), "UPDATE code SET bytes = x'00' WHERE key = 'cut'");
  for (const bool is_trusted : {false, true}) {
    cache::Store store = cache::Store::empty("into");
    cache::Merge merge(store, is_usable);
    merge.take_all(open_cache(), is_trusted);
    EXPECT_EQ(store.code("sound", "one").has_value(), is_trusted);
    EXPECT_FALSE(store.code("cut", "one"));
    EXPECT_EQ(merge.counts().code_refused, is_trusted ? 1 : 2);
  }
}

}  // namespace
}  // namespace kiln::test
