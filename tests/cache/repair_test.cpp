#include "cache/repair.hpp"

#include "tests/support/records.hpp"
#include "tuner/random.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t page = 4096;
constexpr std::size_t winner_count = 600;
/// A page holds about this many of them.
constexpr std::size_t winners_per_page = 20;

std::string problem_at(std::size_t i) { return fmt::format("n={} {}", 1000 + i, std::string(150, 'p')); }

class Repair : public testing::Test {
 protected:
  void SetUp() override {
    cache::Store store = open_cache();
    store.transact([&] {
      store.put(code());
      store.put(cache::Sighting{subject(), "sample"});
      store.put(cache::Measurement{subject(), "input", "config", "build", "ok", "", 1});
      for (std::size_t i = 0; i < winner_count; ++i) store.put(winner(problem_at(i)));
    });
  }

  static void damage_page_of(std::size_t i) {
    overwrite(cache_file(), read_file(cache_file()).rfind(problem_at(i)) / page * page, page);
  }

  /// Returns the number of winners kept.
  static std::size_t repair_and_check() {
    const std::string before = read_file(cache_file());
    const std::string done = cache::repair(cache_file()).value_or("nothing");
    const fs::path aside = beside_cache("cache.db.damaged-1");
    const std::size_t kept = open_cache().winners().size();
    EXPECT_THAT(done, AllOf(HasSubstr(aside.string()), HasSubstr(fmt::format("the {} winners", kept))));
    EXPECT_TRUE(read_file(aside) == before);
    EXPECT_EQ(fs::status(aside).permissions(), fs::perms::owner_read | fs::perms::owner_write);
    expect_sound(open_cache());
    EXPECT_EQ(cache::repair(cache_file()), std::nullopt);
    return kept;
  }
};

TEST_F(Repair, KeepsWhatLiesBeforeBetweenAndAfterDamagedPages) {
  for (const std::size_t i : {100U, 300U, 500U}) damage_page_of(i);
  EXPECT_THAT(repair_and_check(),
              AllOf(testing::Ge(winner_count - 3 * winners_per_page), testing::Lt(winner_count)));
  const cache::Store store = open_cache();
  EXPECT_TRUE(store.code("key", "one"));
  EXPECT_TRUE(store.sighting(subject()));
  EXPECT_EQ(store.measurements(subject()).size(), 1U);
}

TEST_F(Repair, KeepsTheStartOfAFileThatWasCutOff) {
  fs::resize_file(cache_file(), fs::file_size(cache_file()) - 3 * page - 7);
  EXPECT_GE(repair_and_check(), winner_count - 5 * winners_per_page);
}

TEST_F(Repair, PutsBackAMissingTable) {
  run_sql(cache_file(), "DROP TABLE measurements");
  EXPECT_EQ(repair_and_check(), winner_count);
}

TEST_F(Repair, KeepsEveryRecordExactlyIfTheHeaderIsLost) {
  cache::Winner wordy = winner("wordy", "config", -(std::int64_t{1} << 40));
  wordy.request.assign(3 * page, 'r');
  cache::Code large = code("one", "large");
  large.bytes.assign(5 * page + 1, 'c');
  open_cache().put(wordy);
  open_cache().put(large);
  open_cache().put(cache::Measurement{subject(), "input", "hung", "build", "hang", std::string(page / 3, 'w'),
                                      std::nullopt});
  const std::vector<cache::Winner> winners = open_cache().winners();
  overwrite(cache_file(), 0, 1000);
  repair_and_check();
  EXPECT_EQ(open_cache().winners(), winners);
  EXPECT_EQ(open_cache().code("large", "one").value().bytes, large.bytes);
  EXPECT_THAT(open_cache().measurements(subject()),
              ElementsAre(testing::Field(&cache::Measurement::time_us, 1),
                          testing::Field(&cache::Measurement::reason, testing::SizeIs(page / 3))));
}

TEST_F(Repair, KeepsEverythingIfTheSchemaIsLost) {
  overwrite(cache_file(), 100, page - 100);
  EXPECT_EQ(repair_and_check(), winner_count);
}

TEST_F(Repair, KeepsATableWhoseRootIsLost) {
  overwrite(cache_file(), page, page);
  EXPECT_GE(repair_and_check(), winner_count - winners_per_page);
}

TEST_F(Repair, KeepsEveryWinnerOfAFileThatItsUserHasReshaped) {
  run_sql(cache_file(),
          "ALTER TABLE winners ADD COLUMN note; UPDATE winners SET note = 'mine'; PRAGMA page_size = 65536; "
          "VACUUM");
  EXPECT_EQ(repair_and_check(), winner_count);
}

TEST_F(Repair, ReadsTheFirstFormat) {
  fs::remove(cache_file());
  run_sql(cache_file(), read_file(KILN_TESTS_DIR "/cache/format_1.sql").c_str());
  fs::permissions(cache_file(), fs::perms::owner_read | fs::perms::owner_write);
  overwrite(cache_file(), 0, 200);
  EXPECT_EQ(repair_and_check(), 1U);
  EXPECT_EQ(open_cache().code_summary().size(), 1U);
}

TEST_F(Repair, EndsInASoundFileWhateverTheDamage) {
  const std::string whole = read_file(cache_file());
  tuner::Random random(1);
  for (int round = 0; round < 60; ++round) {
    write_file(cache_file(), whole);
    for (int place = 0; place <= round % 5; ++place)
      overwrite(cache_file(), static_cast<std::size_t>(100 + random.below(std::ssize(whole) - 700)),
                static_cast<std::size_t>(1 + random.below(round % 2 == 0 ? 4 : 600)));
    cache::repair(cache_file());
    EXPECT_THAT(cache::structural_faults(open_cache()), IsEmpty()) << "round " << round;
  }
}

TEST_F(Repair, LeavesAloneWhatIsNotItsOwn) {
  damage_page_of(100);
  for (const char* change :
       {"PRAGMA user_version = 999", "PRAGMA user_version = 1; PRAGMA application_id = 7"}) {
    run_sql(cache_file(), change);
    const std::string before = read_file(cache_file());
    EXPECT_EQ(cache::repair(cache_file()), std::nullopt);
    EXPECT_TRUE(read_file(cache_file()) == before);
  }
  const std::string in_archive = std::string(512, '\0') + read_file(cache_file());
  const std::string dump = read_file(KILN_TESTS_DIR "/cache/format_1.sql") + std::string(3 * page, '\n');
  for (const std::string& content : {std::string("A letter."), in_archive, dump}) {
    write_file(cache_file(), content);
    EXPECT_EQ(cache::repair(cache_file()), std::nullopt);
  }
  EXPECT_EQ(std::distance(fs::directory_iterator(cache_file().parent_path()), {}), 1);
}

}  // namespace
}  // namespace kiln::test
