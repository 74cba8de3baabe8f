// What a library call makes of a cache that is failing, damaged, foreign or shared.
#include <algorithm>
#include <set>

#include "runtime/engine/open_stores.hpp"
#include "runtime/engine/operation.hpp"
#include "runtime/support/host.hpp"
#include "tests/support/faulty_disk.hpp"
#include "tests/support/records.hpp"
#include "tests/support/small_sddmm.hpp"
#include "tests/support/unique_kernel.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;

constexpr const char* tuned_config =
    "pack=0 matrix=0 lanes=2 steps=1 unroll=8 walk=1 keep_row=0 threads=512 prefetch=0";

/// Makes a right call on a new handle, and says where its config came from.
std::string call() {
  const Handle handle;
  const SmallSddmm small(handle);
  small.call();
  EXPECT_EQ(small.result(), SmallSddmm::products());
  return handle.last_choice().value().config_from;
}

void tune(const fs::path& file = cache_file()) {
  const ScopedVariable off("KILN_CACHE", "off");
  const Handle handle;
  SmallSddmm(handle).call();
  cache::Store(file, cache::Access::write)
      .put(cache::Winner{subject_of(executor(handle).last_variant()->problem, device_info()), "",
                         tuned_config, "", ""});
}

std::int64_t lines_in(const std::string& text) { return std::ranges::count(text, '\n'); }

class FailingDisk : public testing::TestWithParam<bool> {
 protected:
  /// Runs `use` on a copy of the cache with each of SQLite's calls failing in turn, then `check` on that
  /// copy.
  static int with_each_call_failing(const std::function<void()>& use, const std::function<void()>& check) {
    const fs::path original = cache_file();
    const ScopedVariable quiet("KILN_LOG", "off");
    for (int failing = 0;; ++failing) {
      SCOPED_TRACE(failing);
      const ScopedVariable copy("KILN_CACHE", fmt::format("{}.{}", original.string(), failing));
      fs::copy_file(original, cache_file());
      bool has_failed = false;
      {
        const FaultyDisk disk(failing, GetParam());
        use();
        finish_background_work();
        close_idle_stores();
        has_failed = FaultyDisk::has_failed();
      }
      check();
      if (!has_failed) return failing;
    }
  }
};
INSTANTIATE_TEST_SUITE_P(ForGood, FailingDisk, testing::Bool(), testing::PrintToStringParamName());

TEST_P(FailingDisk, FailsNoCallAndLosesNoWinner) {
  tune();
  const std::vector<cache::Winner> winners = open_cache().winners();
  std::set<std::string> sources;
  const int calls = with_each_call_failing([&] { sources.insert(call()); },
                                           [&] {
                                             expect_sound(open_cache());
                                             EXPECT_EQ(open_cache().winners(), winners);
                                           });
  EXPECT_GT(calls, 40);
  EXPECT_THAT(sources, AllOf(testing::Contains("tuned"), testing::SizeIs(testing::Gt(1U))));
}

TEST_P(FailingDisk, StoresAndFindsOnlyWholeCode) {
  open_cache().put(code());
  cache::Code large = code("one", "large");
  large.bytes.assign(10'000, 'c');
  const auto use = [&] {
    const Settings own = Settings::from_environment();
    const Caches caches(own);
    const CompileTurn turn = caches.turn_to_compile(large.key);
    caches.keep(large);
    caches.find_code(large.key, "one", [&](const cache::Code& found) {
      EXPECT_EQ(found.bytes, large.bytes);
      return true;
    });
  };
  EXPECT_GT(with_each_call_failing(use, [] { expect_sound(open_cache()); }), 60);
}

TEST_P(FailingDisk, DuringARepairLosesNothingThatCouldBeRead) {
  tune();
  run_sql(cache_file(), "DROP TABLE seen");
  const auto check = [] { EXPECT_EQ(cache::Store(cache_file(), cache::Access::read).winners().size(), 1U); };
  EXPECT_GT(with_each_call_failing([] { call(); }, check), 100);
}

TEST(Caches, AnUnusableCacheIsMentionedOnceAndLeftAlone) {
  tune();
  run_sql(cache_file(), "PRAGMA user_version = 999");
  const std::string before = read_file(cache_file());
  const std::string warnings = warnings_of([] {
    EXPECT_EQ(call(), "default");
    run_unique_kernel(unique_kernel());
    call();
  });
  EXPECT_THAT(warnings, HasSubstr("newer kiln"));
  EXPECT_EQ(lines_in(warnings), 1);
  EXPECT_TRUE(read_file(cache_file()) == before);
  EXPECT_EQ(std::distance(fs::directory_iterator(cache_file().parent_path()), {}), 1);
}

TEST(Caches, ADamagedCacheIsRepairedBehindTheCallAndItsWinnersServeAgain) {
  tune();
  overwrite(cache_file(), 0, 16);
  EXPECT_THAT(warnings_of([] { EXPECT_EQ(call(), "default"); }), HasSubstr("rebuilt with the 1 winners"));
  EXPECT_EQ(call(), "tuned");
  EXPECT_TRUE(fs::exists(beside_cache("cache.db.damaged-1")));
}

TEST(Caches, AReplacedOrDeletedFileIsNoticed) {
  open_cache();
  EXPECT_EQ(call(), "default");
  finish_background_work();
  EXPECT_EQ(call(), "default");
  tune(beside_cache("new.db"));
  fs::rename(beside_cache("new.db"), cache_file());
  EXPECT_EQ(call(), "tuned");
  finish_background_work();
  fs::remove(cache_file());
  EXPECT_EQ(call(), "default");
}

TEST(Caches, ACallDoesNotWaitToWriteItsNotes) {
  tune();
  call();
  finish_background_work();
  run_sql(cache_file(), "DELETE FROM seen");
  SQLite::Database writer(cache_file().string(), SQLite::OPEN_READWRITE);
  writer.exec("BEGIN IMMEDIATE");
  // A call that waited would give up, say so, and note nothing.
  EXPECT_EQ(warnings_of([&] {
              EXPECT_EQ(call(), "tuned");
              writer.exec("ROLLBACK");
            }),
            "");
  EXPECT_EQ(open_cache().sightings().size(), 1U);
}

TEST(Caches, ARunThatLearnsNothingWritesNothingButUseIsNotedHourly) {
  const std::vector<KernelSource> source = unique_kernel();
  const auto run = [&] {
    const FreshDevice fresh;
    const bool compiled = run_unique_kernel(source);
    finish_background_work();
    return compiled;
  };
  EXPECT_TRUE(run());
  const std::string before = read_file(cache_file());
  EXPECT_FALSE(run());
  EXPECT_TRUE(read_file(cache_file()) == before);
  run_sql(cache_file(), "UPDATE code_use SET used_at = used_at - 4000");
  EXPECT_FALSE(run());
  cache::Store store = open_cache();
  EXPECT_EQ(cache::evict_code_unused_since(store, cache::seconds_now() - 3000), 0);
}

TEST(Caches, NewCodePushesOldCodeOutOfALimitedCache) {
  cache::Code old = code();
  old.bytes.assign(1 << 20, 'c');
  open_cache().put(old);
  open_cache().put(winner("n=8"));
  const ScopedVariable limit("KILN_CACHE_LIMIT", "1M");
  run_unique_kernel(unique_kernel());
  EXPECT_FALSE(open_cache().code("key", "one"));
  EXPECT_EQ(open_cache().code_summary().size(), 1U);
  EXPECT_EQ(open_cache().winners().size(), 1U);
}

TEST(Caches, StoredCodeThatDoesNotLoadIsCompiledAgain) {
  const std::vector<KernelSource> source = unique_kernel();
  const Architecture& architecture = device_info().architecture;
  cache::Code junk = code(Compiler::require(architecture).identity(), code_key(source[0], architecture));
  junk.bytes.assign(4096, '\0');
  open_cache().put(junk);
  EXPECT_THAT(warnings_of([&] { EXPECT_TRUE(run_unique_kernel(source)); }),
              HasSubstr("passing over the stored code"));
}

TEST(Caches, WithoutACompilerCodeThatDoesNotLoadGivesWayToAnotherCompilers) {
  const FreshDevice fresh;
  const std::vector<KernelSource> source = unique_kernel();
  cache::Code stored = Compiler::require(device_info().architecture).compile(source[0]);
  open_cache().put(stored);
  stored.compiler = "a first one";
  stored.bytes = "junk";
  open_cache().put(stored);
  const ScopedVariable no_compiler("KILN_JIT", "off");
  EXPECT_THAT(warnings_of([&] { run_unique_kernel(source); }), HasSubstr("passing over the stored code"));
}

TEST(Caches, AWinnerThatIsNoLongerLegalIsMentioned) {
  tune();
  run_sql(cache_file(), "UPDATE winners SET config = replace(config, '512', '513')");
  EXPECT_THAT(warnings_of([] { EXPECT_EQ(call(), "default"); }), HasSubstr("`kiln tune sddmm` replaces it"));
}

TEST(Caches, AWinnerWithoutCodeOrCompilerGivesWayToTheDefault) {
  const FreshDevice fresh;
  call();
  tune();
  const ScopedVariable no_compiler("KILN_JIT", "off");
  EXPECT_THAT(warnings_of([] { EXPECT_EQ(call(), "default"); }),
              HasSubstr("kiln compile sddmm --problem 'format=coo"));
}

bool code_is_loaded_from(const fs::path& file, bool as_site) {
  Settings settings = Settings::from_environment();
  settings.log_level = LogLevel::off;
  settings.cache = as_site ? "" : file;
  if (as_site) settings.site_caches = {file};
  bool is_found = false;
  Caches(settings).find_code("key", "one", [&](const cache::Code& /*code*/) { return is_found = true; });
  finish_background_work();
  return is_found;
}

TEST(Trust, CodeComesOnlyFromFilesThatStrangersCannotWrite) {
  open_cache().put(code());
  for (const auto& [mode, as_own, as_site] :
       {std::tuple{0600, true, true}, {0644, true, true}, {0664, false, true}, {0646, false, false}}) {
    fs::permissions(cache_file(), static_cast<fs::perms>(mode));
    EXPECT_EQ(code_is_loaded_from(cache_file(), false), as_own) << std::oct << mode;
    EXPECT_EQ(code_is_loaded_from(cache_file(), true), as_site) << std::oct << mode;
  }
  fs::permissions(cache_file(), fs::perms::owner_read | fs::perms::owner_write);
  fs::permissions(cache_file().parent_path(), fs::perms::all);
  EXPECT_FALSE(code_is_loaded_from(cache_file(), false));
  fs::permissions(cache_file().parent_path(), fs::perms::all | fs::perms::sticky_bit);
  EXPECT_TRUE(code_is_loaded_from(cache_file(), false));
}

TEST(Trust, AnotherUsersFileOrJournalIsNotTakenForOnesOwn) {
  constexpr uid_t stranger = 54321;
  open_cache().put(code());
  const fs::path journal = beside_cache("cache.db-journal");
  write_file(journal, "planted");
  if (chown(journal.c_str(), stranger, stranger) != 0) GTEST_SKIP() << "only root can give a file away";
  EXPECT_FALSE(code_is_loaded_from(cache_file(), false));
  EXPECT_FALSE(code_is_loaded_from(cache_file(), true));
  fs::create_symlink(cache_file(), beside_cache("link.db"));
  EXPECT_FALSE(code_is_loaded_from(beside_cache("link.db"), false));
  EXPECT_TRUE(fs::remove(journal));
  ASSERT_EQ(chown(cache_file().c_str(), stranger, stranger), 0);
  EXPECT_FALSE(code_is_loaded_from(cache_file(), false));
  EXPECT_TRUE(code_is_loaded_from(cache_file(), true));
}

TEST(SharedCache, CallsReadItWithoutLocksAndWriteOnlyTheirHostsFile) {
  tune();
  // A reader that trusted the locks would take this for a dead writer's, and remove it.
  write_file(beside_cache("cache.db-journal"), "a writer on another host is at work");
  const std::string before = read_file(cache_file());
  const ScopedVariable shared("KILN_CACHE_SHARED", "yes");
  const std::vector<KernelSource> source = unique_kernel();
  for (const bool is_first : {true, false}) {
    EXPECT_EQ(call(), "tuned");
    const FreshDevice fresh;
    EXPECT_EQ(run_unique_kernel(source), is_first);
  }
  finish_background_work();
  EXPECT_TRUE(read_file(cache_file()) == before);
  EXPECT_TRUE(fs::exists(beside_cache("cache.db-journal")));
  const cache::Store own(beside_cache("cache.db.hosts") / (host_name() + ".db"), cache::Access::read);
  EXPECT_EQ(own.sightings().size(), 1U);

  overwrite(cache_file(), 0, 16);
  const std::string damaged = read_file(cache_file());
  EXPECT_EQ(lines_in(warnings_of([] { EXPECT_EQ(call(), "default"); })), 1);
  EXPECT_TRUE(read_file(cache_file()) == damaged) << "what looks like damage may be a write under way";
}

}  // namespace
}  // namespace kiln::test
