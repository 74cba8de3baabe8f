// Many processes on one cache, and processes that start, end and die awkwardly.
#include <algorithm>
#include <csignal>
#include <list>
#include <thread>

#include "tests/support/command.hpp"
#include "tests/support/records.hpp"
#include "tuner/random.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;

Arguments small_dot() { return {program("kiln"), "run", "dot", "--n", "100", "--json"}; }

/// A GPU may not hold so many contexts, and only the host's compiler can be slowed down.
class Processes : public testing::Test {
  ScopedVariable backend_{"KILN_BACKEND", "emulator"};
};

TEST_F(Processes, ThirtyTwoThatStartColdTogetherCompileOnce) {
  std::list<Process> all;
  for (int i = 0; i < 32; ++i) all.emplace_back(small_dot(), Process::Group::own);
  int compiles = 0;
  for (Process& process : all) {
    const Ending ending = process.finish(after(Seconds(300)));
    ASSERT_TRUE(ending.succeeded) << ending.output;
    compiles += json::parse(ending.output).at("code_from") == "compiled" ? 1 : 0;
  }
  EXPECT_EQ(compiles, 1);
  expect_sound(open_cache());
  EXPECT_EQ(open_cache().code_summary().at(0).objects, 1);
  EXPECT_EQ(open_cache().sightings().size(), 1U);
}

class HolderOfACompile : public testing::TestWithParam<int> {
  ScopedVariable backend_{"KILN_BACKEND", "emulator"};
};
INSTANTIATE_TEST_SUITE_P(Signal, HolderOfACompile, testing::Values(SIGKILL, SIGSTOP),
                         testing::PrintToStringParamName());

TEST_P(HolderOfACompile, CannotKeepTheWaitersForEver) {
  const fs::path folder = cache_file().parent_path();
  write_file(folder / "as", "#!/bin/sh\ntouch \"$0.started\"\nsleep 600\n");
  fs::permissions(folder / "as", fs::perms::owner_all);
  const Process holder(small_dot(), Process::Group::own,
                       {"COMPILER_PATH=" + folder.string(), "TMPDIR=" + folder.string()});
  while (!fs::exists(folder / "as.started"))
    ASSERT_FALSE(wait_until_readable(holder.socket(), after(Seconds(0.01))));

  Process waiter(small_dot(), Process::Group::own);
  EXPECT_FALSE(wait_until_readable(waiter.socket(), after(Seconds(2)))) << "it waits for a holder at work";
  kill(-holder.id(), GetParam());
  const Ending ending = waiter.finish(after(Seconds(120)));
  ASSERT_TRUE(ending.succeeded) << ending.summary();
  EXPECT_EQ(json::parse(ending.output).at("code_from"), "compiled");
}

/// KILN_TEST_KILLS=1000 gives the long version.
TEST_F(Processes, KillsAmongSixteenWritersLoseNoCommittedWinner) {
  const int kills = std::stoi(environment_variable("KILN_TEST_KILLS").value_or("100"));
  std::vector<std::optional<Process>> writers(16);
  const auto start = [](std::optional<Process>& writer) {
    writer.emplace(Arguments{program("kiln-stress"), "writer"}, Process::Group::own,
                   Arguments{"KILN_LOG=off"});
  };
  std::vector<std::string> committed;
  const auto stop = [&](std::optional<Process>& writer) {
    kill(writer.value().id(), SIGKILL);
    const Ending ending = writer.value().finish(after(Seconds(60)));
    EXPECT_EQ(ending.description, "died of Killed") << ending.output;
    for (const std::string_view line : split(ending.output, '\n'))
      if (!line.empty()) committed.emplace_back(line);
  };
  std::ranges::for_each(writers, start);
  tuner::Random random(1);
  for (int i = 0; i < kills || committed.size() < 50; ++i) {
    ASSERT_LT(i, kills + 10'000) << "the writers get nowhere";
    std::this_thread::sleep_for(Seconds(0.04 * random.unit()));
    std::optional<Process>& victim = writers.begin()[random.below(std::ssize(writers))];
    stop(victim);
    start(victim);
  }
  std::ranges::for_each(writers, stop);

  EXPECT_EQ(kiln_json({"cache", "verify"}).at("ok"), true);
  const cache::Store store = open_cache();
  for (const std::string& problem : committed)
    ASSERT_TRUE(store.winner({"gfx90a", 1, "made_up", problem})) << problem;
  for (const cache::Winner& kept : store.winners()) ASSERT_TRUE(store.code(kept.subject.problem, "compiler"));
  EXPECT_FALSE(fs::exists(beside_cache("cache.db.damaged-1")));
  fmt::print("{} winners were committed among at least {} kills\n", committed.size(), kills);
}

TEST_F(Processes, SixteenThreadsAndAForkAfterUseWork) {
  EXPECT_THAT(execute({program("kiln-stress"), "threads"}), testing::FieldsAre(0, "", ""));
  EXPECT_THAT(
      execute({program("kiln-stress"), "fork_later"}, {"KILN_CACHE=" + beside_cache("forked.db").string()}),
      testing::FieldsAre(0, "", testing::Not(HasSubstr("kiln:"))));
  EXPECT_EQ(cache::Store(beside_cache("forked.db"), cache::Access::read).sightings().size(), 3U);
}

TEST_F(Processes, AShortOneEndsAndLeavesASoundCacheWhicheverPageIsDamaged) {
  execute(small_dot());
  run_sql(cache_file(), "DELETE FROM seen; UPDATE code_use SET used_at = 0");
  const std::string whole = read_file(cache_file());
  for (const char* table : {"winners", "seen", "code", "code_use", "kernel_files"}) {
    write_file(cache_file(), whole);
    const int page =
        SQLite::Database(cache_file().string())
            .execAndGet(fmt::format("SELECT rootpage FROM sqlite_schema WHERE name = '{}'", table));
    overwrite(cache_file(), static_cast<std::size_t>(page - 1) * 4096, 4096);
    const Ending ending = Process(small_dot(), Process::Group::own).finish(after(Seconds(60)));
    ASSERT_TRUE(ending.succeeded) << table << ": " << ending.summary();
    EXPECT_THAT(ending.output, HasSubstr("is rebuilt")) << table;
    expect_sound(open_cache());
  }
}

void expect_two_right_calls(const char* name) {
  EXPECT_THAT(execute({program("kiln-stress"), name}), testing::FieldsAre(0, "", ""));
  EXPECT_EQ(open_cache().sightings().size(), 2U);
}

TEST(Process, MayForkBeforeItsFirstCall) { expect_two_right_calls("fork_first"); }

TEST(Process, MayCallFromAStaticDestructor) { expect_two_right_calls("static_after_handle"); }

TEST(Process, MayOutliveTheGpusRuntime) {
  const Outcome outcome = execute({program("kiln-stress"), "static_before_handle"});
  EXPECT_THAT(outcome, testing::FieldsAre(0, testing::_, ""));
  // Either the call was made, or it said why not.
  const bool was_refused = device_info().backend != "emulator" && outcome.out.contains("cannot");
  EXPECT_EQ(open_cache().sightings().size(), was_refused ? 1U : 2U) << outcome.out;
}

TEST(Home, ThatIsUnsetMissingOrUnwritableIsMentionedOnceAndSharesNothing) {
  const TemporaryFolder shared;
  write_file(beside_cache("file"), "");
  for (const std::string& home : Arguments{"", "/proc/nowhere", "/proc", beside_cache("file")}) {
    const Outcome outcome =
        execute({program("kiln-stress"), "one_call"},
                {"KILN_CACHE=", "XDG_CACHE_HOME=", "HOME=" + home, "TMPDIR=" + shared.path().string()});
    EXPECT_EQ(outcome.status, 0);
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
    EXPECT_TRUE(fs::is_empty(shared.path()));
  }
}

TEST(Home, ThatIsFullFailsACommandButNoCall) {
  cache::Code large = code();
  large.bytes.assign(8 << 20, 'c');
  open_cache().put(large);
  open_cache().put(winner("n=8"));
  // The cache is past this limit, and a compiler's files are not.
  const Arguments limited{"sh", "-c", R"(ulimit -f 8192 && exec "$@")", "sh"};
  const Outcome call = execute(limited + small_dot());
  EXPECT_EQ(call.status, 0);
  EXPECT_EQ(std::ranges::count(call.err, '\n'), 1) << call.err;
  EXPECT_THAT(execute(limited +
                      Arguments{program("kiln"), "tune", "dot", "--n", "100", "--budget", "1ms", "--quiet"}),
              testing::FieldsAre(1, "", HasSubstr("cannot use the cache")));
  expect_sound(open_cache());
  EXPECT_THAT(open_cache().winners(), ElementsAre(winner("n=8")));
}

}  // namespace
}  // namespace kiln::test
