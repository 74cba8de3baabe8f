#include "cache/store.hpp"

#include <thread>

#include "cache/digest.hpp"
#include "tests/support/sandbox.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using cache::Store;

cache::Subject subject(const std::string& problem = "n=8") { return {"gfx90a", 104, "op", problem}; }

cache::Winner winner(const std::string& problem, const std::string& config, std::int64_t tuned_at) {
  return {subject(problem), "MI210", config, "input", "build", 2.5, 5, 0.01, tuned_at};
}

cache::Code code(const std::string& compiler = "one") {
  return {"key", compiler, "gfx90a", "entry", {32, 1024, 8}, std::string("\177ELF\0\377", 6)};
}

TEST(Store, KeepsEveryKindOfRecordAcrossConnections) {
  {
    Store store = open_cache();
    store.put(winner("n=8", "threads=64", 7));
    store.put(cache::Measurement{subject(), "input", "threads=64", "build", "ok", "", 2.5});
    store.put(
        cache::Measurement{subject(), "input", "threads=99", "build", "hang", "too slow", std::nullopt});
    store.put(cache::Sighting{subject(), "n=5"});
    store.put(cache::Sighting{subject(), "n=6"});
    store.put(code());
  }
  const Store store(cache_file(), Store::Access::read);
  EXPECT_THAT(store.winner(subject()),
              testing::Optional(testing::FieldsAre(subject(), "MI210", "threads=64", "input", "build", 2.5, 5,
                                                   0.01, 7, false)));
  EXPECT_THAT(store.measurements(subject()),
              ElementsAre(testing::FieldsAre(subject(), "input", "threads=64", "build", "ok", "", 2.5),
                          testing::FieldsAre(subject(), "input", "threads=99", "build", "hang", "too slow",
                                             std::nullopt)));
  EXPECT_THAT(store.sightings(), ElementsAre(testing::FieldsAre(subject(), "n=5", false)));
  EXPECT_THAT(store.code("key", "one"),
              testing::Optional(testing::FieldsAre("key", "one", "gfx90a", "entry",
                                                   testing::FieldsAre(32, 1024, 8), code().bytes)));
}

TEST(Store, FilesWinnersByModel) {
  Store store = open_cache();
  store.put(winner("n=8", "threads=64", 1));
  EXPECT_FALSE(store.winner({"gfx90a", 110, "op", "n=8"}));
  EXPECT_FALSE(store.winner({"gfx942", 104, "op", "n=8"}));
}

TEST(Store, CodeNeedsItsCompilerUnlessThereIsNone) {
  Store store = open_cache();
  store.put(code("one"));
  EXPECT_FALSE(store.code("key", "another"));
  EXPECT_TRUE(store.code("key", std::nullopt));
}

TEST(Store, DamagedCodeCountsAsAbsent) {
  for (const char* damage :
       {"UPDATE code SET bytes = substr(bytes, 1, 5)", "UPDATE code SET bytes = x'7f454c4600fe'"}) {
    open_cache().put(code());
    ASSERT_TRUE(open_cache().code("key", "one"));
    run_sql(cache_file(), damage);
    EXPECT_FALSE(open_cache().code("key", "one")) << damage;
  }
}

TEST(Store, TextStaysText) {
  const std::string problem = "'); DROP TABLE winners; --";
  Store store = open_cache();
  store.put(winner(problem, "a'b", 1));
  EXPECT_EQ(store.winner(subject(problem)).value().config, "a'b");
}

TEST(Store, IsCreatedPrivate) {
  const fs::path file = cache_file().parent_path() / "a/b/cache.db";
  const Store store(file, Store::Access::write);
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(fs::status(file.parent_path().parent_path()).permissions(), fs::perms::owner_all);
}

TEST(Store, LeavesAloneWhatIsNotItsOwn) {
  const fs::path folder = cache_file().parent_path();
  write_file(folder / "text", "A letter that is long enough to be taken for a database header.");
  run_sql(folder / "foreign", "CREATE TABLE notes (text)");
  Store(folder / "newer", Store::Access::write).put(code());
  run_sql(folder / "newer", "PRAGMA user_version = 2");
  for (const auto& [name, cause] :
       {std::pair{"text", "not a database"}, {"foreign", "another program's"}, {"newer", "newer kiln"}}) {
    const fs::path file = folder / name;
    const std::string before = read_file(file);
    EXPECT_THAT(error_of([&] { Store(file, Store::Access::write); }),
                AllOf(HasSubstr(file.string()), HasSubstr(cause)));
    EXPECT_EQ(read_file(file), before);
  }
}

TEST(Store, ReadingCreatesNothing) {
  EXPECT_THAT(error_of([] { Store(cache_file(), Store::Access::read); }), HasSubstr("no such file"));
  write_file(cache_file(), "");
  EXPECT_THAT(Store(cache_file(), Store::Access::read).winners(), IsEmpty());
  EXPECT_EQ(fs::file_size(cache_file()), 0U);
}

TEST(Store, WritersThatStartTogetherLoseNothing) {
  {
    std::vector<std::jthread> writers(8);
    for (std::size_t i = 0; i < writers.size(); ++i)
      writers[i] = std::jthread([i] { open_cache().put(winner(std::to_string(i), "config", 1)); });
  }
  EXPECT_EQ(open_cache().winners().size(), 8U);
}

TEST(Store, MergeKeepsTheWinnerFromRealOperandsOrElseTheMoreRecent) {
  Store store = open_cache();
  store.put(winner("a", "held", 5));
  store.put(winner("b", "held", 5));
  Store other(cache_file().replace_filename("other.db"), Store::Access::write);
  other.put(winner("a", "older", 4));
  other.put(winner("b", "newer", 6));
  other.put(winner("c", "only", 1));
  store.put(winner("d", "held", 5));
  cache::Winner on_look_alike = winner("d", "newer", 6);
  on_look_alike.on_look_alike = true;
  other.put(on_look_alike);
  other.put(code());
  EXPECT_THAT(store.merge({&other, 1}), testing::FieldsAre(2, 1, 2, 0, 0, 1));
  EXPECT_EQ(store.winner(subject("d")).value().config, "held");
  EXPECT_EQ(store.winner(subject("a")).value().config, "held");
  EXPECT_EQ(store.winner(subject("b")).value().config, "newer");
  EXPECT_EQ(store.winner(subject("c")).value().config, "only");
  EXPECT_TRUE(store.code("key", "one"));
}

TEST(Store, AFailedMergeChangesNothing) {
  const fs::path broken = cache_file().replace_filename("broken.db");
  Store other(broken, Store::Access::write);
  other.put(winner("a", "config", 1));
  run_sql(broken, "DROP TABLE code");
  Store store = open_cache();
  EXPECT_THAT(error_of([&] { store.merge({&other, 1}); }), HasSubstr("broken.db"));
  EXPECT_THAT(store.winners(), IsEmpty());
}

TEST(Digest, TellsPartsApart) { EXPECT_NE(cache::digest({"ab", "c"}), cache::digest({"a", "bc"})); }

}  // namespace
}  // namespace kiln::test
