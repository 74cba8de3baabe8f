// The tuner through its command, mostly on the planted operation, whose true ranking is known.
#include <csignal>
#include <set>
#include <thread>

#include "runtime/ops/sddmm.hpp"
#include "tests/planted/flaws.hpp"
#include "tests/support/command.hpp"
#include "tuner/evidence.hpp"

namespace kiln::test {
namespace {

json planted(const Arguments& arguments, const Arguments& variables = {}) {
  return json_of(Arguments{program("kiln-planted")} + arguments, variables);
}

std::string config(Flaw flaw) { return fmt::format("flaw={}", std::to_underlying(flaw)); }

std::vector<cache::Measurement> measurements() {
  std::vector<cache::Measurement> all;
  const cache::Store store = open_cache();
  for (const char* operation : {"planted", "sddmm"})
    for (const cache::Subject& subject : store.measured_subjects(operation))
      all.append_range(store.measurements(subject));
  return all;
}

/// A test that resumes must not have its times forgotten because another test ran beside it.
void make_stored_times_quiet() { run_sql(cache_file(), "UPDATE measurements SET time_us = time_us / 10"); }

std::set<std::string> problems_in(const json& result) {
  std::set<std::string> problems;
  for (const json& winner : result.at(result.contains("tuned") ? "tuned" : "winners"))
    problems.insert(winner.at("problem"));
  return problems;
}

TEST(Tuner, EveryFlawedVariantLosesForItsOwnReason) {
  const json report = planted({"tune", "planted", "--n", "1500", "--budget", "4m"}).at("tuned").at(0);
  EXPECT_EQ(report.at("config"), config(sound));
  EXPECT_THAT(report.at("edge_notes").dump(), AllOf(HasSubstr(config(slow_at_edge)), HasSubstr("n=1025")));

  std::map<std::string, std::string> stored;
  for (const cache::Measurement& measurement : measurements())
    stored[measurement.config] = measurement.outcome + ": " + measurement.reason;
  using testing::StartsWith;
  EXPECT_THAT(stored[config(does_not_compile)], AllOf(StartsWith("compile_error"), HasSubstr("planted")));
  EXPECT_THAT(stored[config(faults)], StartsWith("fault"));
  EXPECT_THAT(stored[config(hangs)], StartsWith("hang: did not finish"));
  EXPECT_THAT(stored[config(wrong_value)], StartsWith("wrong_value: element 0 is 2.002"));
  EXPECT_EQ(stored[config(skips_element)], "unwritten: left element 5 unwritten");
  EXPECT_EQ(stored[config(writes_past_end)], "stray_write: wrote past the end of y");
  EXPECT_THAT(stored[config(changes_input)], StartsWith("stray_write: changed its input x"));
  EXPECT_THAT(stored[config(wrong_at_edge)], AllOf(StartsWith("wrong_value"), HasSubstr("on n=2048")));
  EXPECT_EQ(stored[config(sound)], "ok: ");

  make_stored_times_quiet();
  const json again = planted({"tune", "planted", "--n", "1500"}).at("tuned").at(0);
  EXPECT_EQ(again.at("config"), config(sound));
  EXPECT_EQ(again.at("tried"), 1) << "only the failed compile is tried again";
  EXPECT_EQ(planted({"run", "planted", "--n", "2000"}).at("config"), config(sound));
}

TEST(Tuner, MeasuresAgainOnlyWhenAskedOrAfterContentionOrOnOtherOperands) {
  const Arguments tune{"tune", "planted", "--n", "900"};
  const auto tried = [](const Arguments& arguments) {
    return planted(arguments).at("tuned").at(0).at("tried");
  };
  EXPECT_EQ(tried(tune), 1);
  make_stored_times_quiet();
  EXPECT_EQ(tried(tune), 0);
  run_sql(cache_file(), "UPDATE measurements SET time_us = time_us * 1000");
  EXPECT_EQ(tried(tune), 1) << "those times were taken on a busy GPU";
  EXPECT_EQ(tried(tune + Arguments{"--fresh"}), 1);
  EXPECT_EQ(tried({"tune", "planted", "--n", "901"}), 1);
}

TEST(Tuner, ARunnerKilledFromOutsideCostsNoVariantItsPlace) {
  const std::string order = cache_file().replace_filename("kill");
  write_file(order, "");
  const json report =
      planted({"tune", "planted", "--n", "900"}, {"PLANTED_KILL_ORDER=" + order}).at("tuned").at(0);
  EXPECT_FALSE(std::filesystem::exists(order));
  EXPECT_THAT(report.at("failures"), IsEmpty());
}

TEST(Tuner, AnEdgeThatDoesNotFitIsReportedAndTheWinnerStands) {
  const json report =
      planted({"tune", "planted", "--n", "900"}, {"PLANTED_TOO_LARGE=1024"}).at("tuned").at(0);
  EXPECT_EQ(report.at("config"), config(sound));
  EXPECT_THAT(report.at("edge_notes").dump(), HasSubstr("was not tried"));
}

TEST(Tuner, TheShortestBudgetStillMeetsARival) {
  EXPECT_EQ(planted({"tune", "planted", "--n", "900", "--budget", "1ms"}).at("tuned").at(0).at("config"),
            config(sound));
}

TEST(Tuner, OneImpossibleProblemDoesNotEndTheRun) {
  open_cache().put(cache::Sighting{{"gfx90a", 1, "planted", "n=1048576"}, "n=99999999"});
  planted({"run", "planted", "--n", "900"});
  const Outcome outcome = execute({program("kiln-planted"), "tune", "--seen", "--json"});
  EXPECT_THAT(outcome, testing::FieldsAre(1, testing::_, HasSubstr("99999999")));
  EXPECT_THAT(problems_in(json::parse(outcome.out)), ElementsAre("n=1024"));
}

TEST(Tuner, ALookAlikeDoesNotUnseatAWinnerFromRealOperands) {
  planted({"run", "planted", "--n", "900"});
  planted({"tune", "planted", "--n", "800"});
  EXPECT_EQ(planted({"tune", "--seen"}).at("spared"), 1);
  EXPECT_EQ(open_cache().winners().at(0).input, "n=800");
  EXPECT_EQ(planted({"tune", "--seen", "--fresh"}).at("tuned").at(0).at("input"), "n=900");
}

TEST(Tuner, AStaleWinnerStaysInUseUntilItIsTunedAgainOnItsOwnOperands) {
  const auto state = [] { return planted({"cache", "list"}).at("winners").at(0).at("state"); };
  const auto tuned_first = [] { return planted({"tune", "planted", "--budget", "1s"}).at("tuned").at(0); };
  planted({"tune", "planted", "--n", "20000"});
  EXPECT_EQ(state(), "current");
  run_sql(cache_file(), "UPDATE winners SET build = 'older'; UPDATE measurements SET build = 'older'");
  EXPECT_EQ(state(), "stale");
  EXPECT_EQ(planted({"run", "planted", "--n", "20000"}).at("config_from"), "tuned");
  const json again = tuned_first();
  EXPECT_EQ(again.at("input"), "n=20000");
  EXPECT_EQ(again.at("on_look_alike"), false);
  EXPECT_EQ(state(), "current");

  run_sql(cache_file(), R"(UPDATE winners SET build = 'older', request = '{"n": "gone"}')");
  EXPECT_EQ(tuned_first().at("on_look_alike"), true);
}

TEST(Tuner, RepairsADamagedCacheRatherThanLoseItsResults) {
  planted({"tune", "planted", "--n", "900"});
  run_sql(cache_file(), "DROP TABLE measurements");
  EXPECT_THAT(execute({program("kiln-planted"), "tune", "planted", "--n", "3000"}),
              testing::FieldsAre(0, testing::_, HasSubstr("rebuilt with the 1 winners")));
  EXPECT_EQ(open_cache().winners().size(), 2U);

  planted({"run", "planted", "--n", "9000"});
  run_sql(cache_file(), "ALTER TABLE seen RENAME TO lost");
  EXPECT_THAT(problems_in(planted({"tune", "--seen"})), ElementsAre("n=16384"));
}

TEST(Tuner, RefusesACallThatComputesNothing) {
  EXPECT_THAT(run_kiln({"tune", "sddmm", "--k", "0"}),
              testing::FieldsAre(1, "", HasSubstr("computes nothing")));
  EXPECT_THAT(open_cache().winners(), IsEmpty());
}

class StoppedTuner : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Signal, StoppedTuner, testing::Values(SIGINT, SIGHUP, SIGKILL),
                         testing::PrintToStringParamName());

TEST_P(StoppedTuner, LosesNoFinishedMeasurement) {
  const Arguments tune{"tune", "sddmm", "--matrix", "uniform:100:4", "--k", "32"};
  const TemporaryFolder scratch;
  Process tuner(Arguments{program("kiln")} + tune + Arguments{"--budget", "5m"}, Process::Group::own,
                {"TMPDIR=" + scratch.path().string()});
  std::size_t finished = 0;
  while (finished < 4 && !wait_until_readable(tuner.socket(), after(Seconds(0.05))))
    finished = measurements().size();
  kill(-tuner.id(), GetParam());
  const Ending ending = tuner.finish(after(Seconds(60)));
  EXPECT_FALSE(ending.succeeded);
  if (GetParam() != SIGKILL) {
    EXPECT_THAT(ending.output, HasSubstr("interrupted"));
    EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
  }
  EXPECT_THAT(measurements(), testing::Each(testing::Field(&cache::Measurement::outcome, "ok")));
  make_stored_times_quiet();
  const std::string stopped = read_file(cache_file());
  // A run during which another test ends finds the machine much faster, and rightly forgets all times.
  std::size_t resumed = 0;
  for (int run = 0; run < 4 && resumed == 0; ++run) {
    write_file(cache_file(), stopped);
    resumed = kiln_json(tune + Arguments{"--budget", "100ms"}).at("tuned").at(0).at("resumed");
  }
  EXPECT_GE(resumed, std::max<std::size_t>(finished, 4));
}

TEST(Tuner, TakesUpWhatProgramsHaveMet) {
  EXPECT_THAT(problems_in(planted({"tune", "--seen"})), IsEmpty());
  EXPECT_EQ(planted({"run", "planted", "--n", "3000"}).at("config_from"), "default");
  const json tuned = planted({"tune", "--seen"}).at("tuned");
  ASSERT_EQ(tuned.size(), 1U);
  EXPECT_EQ(tuned[0].at("input"), "n=3000");
  EXPECT_EQ(planted({"run", "planted", "--n", "3000"}).at("config_from"), "tuned");
  EXPECT_EQ(planted({"run", "planted", "--n", "9000"}).at("config_from"), "nearest");
}

TEST(Tuner, ShortRunsWorkThroughEverythingWithSeenProblemsFirst) {
  planted({"run", "planted", "--n", "5000"});
  for (const char* problem : {"n=8192", "n=1024", "n=4096", "n=16384", "n=8192", "n=1024"})
    EXPECT_THAT(problems_in(planted({"tune", "--budget", "1s"})), ElementsAre(problem));
}

TEST(Tuner, ShardsDivideTheGridAndImportMergesThem) {
  const std::string first = cache_file().replace_filename("first.db");
  const std::string second = cache_file().replace_filename("second.db");
  const Arguments slurm{"SLURM_PROCID=1", "SLURM_NTASKS=2", "SLURM_LOCALID=1"};
  const json unbound =
      planted({"tune", "planted", "--shard", "0/2"}, slurm + Arguments{"KILN_CACHE=" + first});
  EXPECT_THAT(problems_in(unbound), ElementsAre("n=1024", "n=8192"));
  EXPECT_EQ(unbound.at("device"), 0) << "only --shard auto reads the rank";
  EXPECT_THAT(
      problems_in(planted({"tune", "planted", "--shard", "auto"}, slurm + Arguments{"KILN_CACHE=" + second})),
      ElementsAre("n=16384", "n=4096"));
  EXPECT_EQ(planted({"cache", "import", first, second}).at("winners"), 4);
  const json run = planted({"run", "planted", "--n", "4000"});
  EXPECT_EQ(run.at("config_from"), "tuned");
  EXPECT_EQ(run.at("code_from"), "cache");
}

TEST(Tuner, RanksOfMpirunTakeTheirOwnShareAndDevice) {
  if (execute({"sh", "-c", "command -v mpirun"}).status != 0) GTEST_SKIP() << "mpirun is not installed";
  const std::filesystem::path folder = cache_file().parent_path();
  const Outcome outcome =
      execute({"mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "--mca", "plm",
               "isolated", "--mca", "oob_tcp_if_include", "lo", "-np", "2", "sh", "-c",
               R"("$0" tune planted --shard auto --json >"$1/$OMPI_COMM_WORLD_RANK")",
               program("kiln-planted"), folder});
  ASSERT_EQ(outcome.status, 0) << outcome.err;
  const json second = json::parse(read_file(folder / "1"));
  EXPECT_THAT(problems_in(second), ElementsAre("n=16384", "n=4096"));
  if (on_emulator()) {
    EXPECT_EQ(second.at("device"), 1);
  }
  EXPECT_EQ(problems_in(planted({"cache", "list"})).size(), 4U);
}

TEST(Evidence, ComesFromTheClosestOtherInputsProblemsAndModels) {
  const Operation& operation = ops::sddmm::operation();
  const Problem problem = operation.standard_grid().front();
  Problem longer = problem;
  longer.traits[ops::sddmm::trait::k] *= 4;
  const DeviceInfo& device = device_info();
  DeviceInfo other = device;
  ++other.compute_units;
  const std::string text = operation.to_text(operation.default_config(problem, device.architecture));
  const auto put = [&](const Problem& measured, const DeviceInfo& on, const char* input, double time) {
    open_cache().put(cache::Measurement{subject_of(measured, on), input, text, "", "ok", "", time});
  };
  put(longer, device, "own", 4);
  put(problem, other, "own", 3);
  put(problem, device, "another", 2);
  put(problem, device, "own", 1);
  const Settings settings = Settings::from_environment();
  std::vector<double> times;
  for (const tuner::Evidence& evidence : tuner::gather_evidence(problem, "own", device, Caches(settings)))
    times.push_back(evidence.at(0).time.value());
  EXPECT_THAT(times, ElementsAre(2, 3, 4));
}

}  // namespace
}  // namespace kiln::test
