#include "cache/store.hpp"

#include <thread>
#include <utility>

#include "cache/digest.hpp"
#include "cache/merge.hpp"
#include "tests/support/records.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using cache::Store;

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
  const Store store(cache_file(), cache::Access::read);
  EXPECT_THAT(store.winner(subject()),
              testing::Optional(testing::FieldsAre(subject(), "MI210", "threads=64", "input", "build", 2.5, 5,
                                                   0.01, 7, false, "")));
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
  const Store store(file, cache::Access::write);
  EXPECT_EQ(fs::status(file).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(fs::status(file.parent_path().parent_path()).permissions(), fs::perms::owner_all);
}

TEST(Store, LeavesAloneWhatIsNotItsOwn) {
  const fs::path folder = cache_file().parent_path();
  write_file(folder / "text", "A letter that is long enough to be taken for a database header.");
  run_sql(folder / "foreign", "CREATE TABLE notes (text)");
  Store(folder / "newer", cache::Access::write).put(code());
  run_sql(folder / "newer", "PRAGMA user_version = 999");
  for (const auto& [name, cause] :
       {std::pair{"text", "not a database"}, {"foreign", "another program's"}, {"newer", "newer kiln"}}) {
    const fs::path file = folder / name;
    const std::string before = read_file(file);
    EXPECT_THAT(error_of([&] { Store(file, cache::Access::write); }),
                AllOf(HasSubstr(file.string()), HasSubstr(cause)));
    EXPECT_EQ(read_file(file), before);
  }
}

TEST(Store, ReadingCreatesNothing) {
  EXPECT_THAT(error_of([] { Store(cache_file(), cache::Access::read); }), HasSubstr("no such file"));
  write_file(cache_file(), "");
  EXPECT_THAT(Store(cache_file(), cache::Access::read).winners(), IsEmpty());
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

TEST(Store, RunsNoViewOrTriggerThatAFileHolds) {
  open_cache();
  run_sql(cache_file(),
          "CREATE TRIGGER trap AFTER INSERT ON winners BEGIN DELETE FROM winners; END; DROP TABLE seen;"
          "CREATE VIEW seen AS WITH RECURSIVE endless(n) AS (SELECT 1 UNION ALL SELECT n FROM endless) "
          "SELECT n AS rowid FROM endless");
  open_cache().put(winner("n=8"));
  EXPECT_EQ(open_cache().winners().size(), 1U);
  EXPECT_THAT(error_of([] { open_cache().sightings(); }), HasSubstr("cannot use the cache"));
}

TEST(Store, AGlanceTakesNoLockAndReadsAnyFileName) {
  const fs::path file = beside_cache("100% a?b#c.db");
  Store(file, cache::Access::write).put(winner("n=8"));
  SQLite::Database holder(file.string(), SQLite::OPEN_READWRITE);
  holder.exec("BEGIN EXCLUSIVE");
  EXPECT_THAT(error_of([&] { Store(file, cache::Access::read, {}); }), HasSubstr("locked"));
  EXPECT_EQ(Store(file, cache::Access::glance, {}).winners().size(), 1U);
}

class FirstFormat : public testing::TestWithParam<cache::Access> {};
INSTANTIATE_TEST_SUITE_P(Access, FirstFormat,
                         testing::Values(cache::Access::glance, cache::Access::read, cache::Access::write),
                         [](const auto& access) { return std::to_string(access.index); });

TEST_P(FirstFormat, OpensWhole) {
  run_sql(cache_file(), read_file(KILN_TESTS_DIR "/cache/format_1.sql").c_str());
  const std::string before = read_file(cache_file());
  const Store old(cache_file(), GetParam());
  Store copy = Store::empty("copy");
  cache::Merge(copy, [](const cache::Winner&) { return true; }).take_all(old, true);

  using testing::FieldsAre;
  const cache::Subject dot{"gfx90a", 104, "dot",
                           "type=f32 sums=usual elements=adjacent vectors=strided align=16 n=128 batch=1"};
  const char* config = "threads=64 lanes=16 width=4 unroll=2 vectors=1 grid=0";
  for (const Store* store : {&old, &std::as_const(copy)}) {
    EXPECT_THAT(store->winners(), ElementsAre(FieldsAre(dot, "MI210", config, "n=100", "build", 2.5, 5, 0.01,
                                                        1799085900000000, true, "")));
    EXPECT_THAT(store->next_winner({"gfx90a", 104, "dot", ""}),
                testing::Optional(FieldsAre(dot.problem, config)));
    EXPECT_THAT(store->measurements(dot),
                ElementsAre(FieldsAre(dot, "n=100", config, "build", "ok", "", 2.5),
                            FieldsAre(dot, "n=100", "threads=64 lanes=64 width=2 unroll=1 vectors=1 grid=0",
                                      "other", "hang", "did not finish", std::nullopt)));
    EXPECT_THAT(store->sightings(), ElementsAre(FieldsAre(dot, "n=100 batch=1 increment=1", true)));
    EXPECT_THAT(store->code("5ce3d0b3f5884e898bd40eccd92fa724", "hiprtc"),
                testing::Optional(FieldsAre(testing::_, "hiprtc", "gfx90a", "dot_f32", FieldsAre(32, 1024, 8),
                                            code().bytes)));
    expect_sound(*store);
  }
  EXPECT_EQ(read_file(cache_file()) == before, GetParam() != cache::Access::write)
      << "only a writer migrates it";
}

TEST(Digest, TellsPartsApart) { EXPECT_NE(cache::digest({"ab", "c"}), cache::digest({"a", "bc"})); }

}  // namespace
}  // namespace kiln::test
