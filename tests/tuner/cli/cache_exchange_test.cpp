// kiln cache export, import, verify and prune, and the site cache that they lead to.
#include "runtime/support/host.hpp"
#include "tests/support/command.hpp"
#include "tests/support/records.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using testing::FieldsAre;

Arguments in(const char* cache) { return {"KILN_CACHE=" + beside_cache(cache).string()}; }

TEST(Export, JsonIsTheSameWhateverTheOrderOfTuningAndSurvivesARoundTrip) {
  for (const char* problem : {"b", "a", "c"}) open_cache().put(winner(problem));
  const std::string file = beside_cache("winners.json");
  EXPECT_EQ(kiln_json({"cache", "export", file}).at("winners"), 3);
  EXPECT_EQ(kiln_json({"cache", "import", file}, in("other.db")).at("winners"), 3);
  EXPECT_EQ(kiln_json({"cache", "import", file}).at("winners"), 0);
  EXPECT_EQ(run_kiln({"cache", "export", "-"}, in("other.db")).out, read_file(file));
  EXPECT_EQ(execute({"sh", "-c", R"("$0" cache export - --problem b | KILN_CACHE=$1 "$0" cache import -)",
                     program("kiln"), beside_cache("piped.db")})
                .status,
            0);
  EXPECT_THAT(cache::Store(beside_cache("piped.db"), cache::Access::read).winners(),
              ElementsAre(winner("b")));
}

TEST(Export, NeverReplacesACacheInUseOrLeavesHalfAFile) {
  open_cache().put(winner("a"));
  fs::create_symlink(cache_file(), beside_cache("link.json"));
  for (const fs::path& target : {cache_file(), beside_cache("link.json")})
    for (const char* command : {"export", "report"})
      EXPECT_THAT(run_kiln({"cache", command, target}), FieldsAre(1, "", HasSubstr("a cache in use")));
  EXPECT_THAT(run_kiln({"cache", "export", beside_cache("no/folder.json")}),
              FieldsAre(1, "", HasSubstr("No such file")));
  EXPECT_THAT(run_kiln({"cache", "report", "/dev/full"}), FieldsAre(1, "", HasSubstr("No space")));

  write_file(beside_cache("earlier.db"), "an earlier export");
  run_sql(cache_file(), "DROP TABLE code");
  EXPECT_EQ(run_kiln({"cache", "export", beside_cache("earlier.db")}).status, 1);
  EXPECT_EQ(read_file(beside_cache("earlier.db")), "an earlier export");
  EXPECT_EQ(std::distance(fs::directory_iterator(cache_file().parent_path()), {}), 3);
}

TEST(Export, ReplacesADatabaseOnlyIfThatLosesNoWinnerAndWritesNoEmptySelection) {
  const fs::path earlier = beside_cache("earlier.db");
  open_cache().put(winner("a"));
  kiln_json({"cache", "export", earlier});
  open_cache().put(winner("b"));
  EXPECT_EQ(kiln_json({"cache", "export", earlier}).at("winners"), 2);

  cache::Store(earlier, cache::Access::write).put(winner("c"));
  run_sql(beside_cache("foreign.db"), "CREATE TABLE notes (text)");
  const std::string before = read_file(earlier);
  EXPECT_THAT(run_kiln({"cache", "export", earlier}),
              FieldsAre(1, "", HasSubstr("it has 1 winners that this cache lacks")));
  EXPECT_THAT(run_kiln({"cache", "report", earlier}), FieldsAre(1, "", HasSubstr("it is a database")));
  EXPECT_THAT(run_kiln({"cache", "export", beside_cache("foreign.db")}),
              FieldsAre(1, "", HasSubstr("another program's")));
  EXPECT_TRUE(read_file(earlier) == before);
  EXPECT_THAT(run_kiln({"cache", "export", "-", "--operation", "mistyped"}),
              FieldsAre(1, "", HasSubstr("no winner matches")));
}

TEST(Import, TakesAllOrNothing) {
  cache::Store(beside_cache("good.db"), cache::Access::write).put(winner("a"));
  fs::copy_file(beside_cache("good.db"), beside_cache("broken.db"));
  run_sql(beside_cache("broken.db"), "DROP TABLE code");
  kiln_json({"cache", "export", beside_cache("good.json")}, in("good.db"));
  write_file(beside_cache("bad.json"), R"({"kiln_winners": 1, "winners": [{"config": 5}]})");
  write_file(beside_cache("huge.json"), "{");
  fs::resize_file(beside_cache("huge.json"), std::uintmax_t{1} << 36);
  open_cache().put(winner("held"));
  const std::string before = read_file(cache_file());
  for (const auto& [name, cause] : {std::pair{"broken.db", "broken.db: no such table"},
                                    {"bad.json", R"(bad.json: entry 1: "config" must be text)"},
                                    {"huge.json", "huge.json: it is larger than the limit for JSON, 256 MiB"},
                                    {"", "Is a directory"}}) {
    EXPECT_THAT(
        run_kiln({"cache", "import", beside_cache("good.db"), beside_cache("good.json"), beside_cache(name)}),
        FieldsAre(1, "", HasSubstr(cause)));
    EXPECT_TRUE(read_file(cache_file()) == before) << name;
  }
}

TEST(Import, AConfigThatIsNotLegalReachesNoCompilerAndUnseatsNothing) {
  const Arguments run{"run", "dot", "--n", "100"};
  const json usual = kiln_json(run);
  const cache::Subject met = open_cache().sightings().at(0).subject;
  const json entry{
      {"architecture", met.architecture}, {"compute_units", met.compute_units},         {"operation", "dot"},
      {"problem", met.problem},           {"config", "threads=64>();\n#error reached"}, {"tuned_at", 2}};
  write_file(beside_cache("edited.json"), json{{"kiln_winners", 1}, {"winners", {entry}}}.dump());
  EXPECT_EQ(kiln_json({"cache", "import", beside_cache("edited.json")}).at("unusable"), 1);
  EXPECT_EQ(kiln_json(run).at("config_from"), "default");
  EXPECT_THAT(run_kiln({"cache", "verify"}), FieldsAre(0, HasSubstr("is not legal"), ""));

  open_cache().put(cache::Winner{met, "", usual.at("config"), "", ""});
  EXPECT_EQ(kiln_json({"cache", "import", beside_cache("edited.json")}).at("superseded"), 1);
  EXPECT_EQ(kiln_json(run).at("config_from"), "tuned");
}

TEST(SiteCache, ServesWithoutACompilerAndNamesTheLineThatAddsWhatItLacks) {
  KILN_SKIP_UNLESS_A_NAMED_TARGET();
  const std::string target = device_info().architecture.name;
  const Arguments dot{"dot", "--n", "100"};
  const fs::path site = beside_cache("the site's") / "site.db";
  fs::create_directory(site.parent_path());
  kiln_json(Arguments{"tune", "--budget", "1ms"} + dot);
  kiln_json(Arguments{"compile", "--target", target} + dot);
  kiln_json({"cache", "export", site});
  const std::string exported = read_file(site);
  EXPECT_EQ(exported.substr(18, 2), "\1\1") << "a write-ahead log would need a writable folder";

  const Arguments container{"KILN_CACHE=off", "KILN_JIT=off", "KILN_SITE_CACHE=" + site.string()};
  const json served = kiln_json(Arguments{"run"} + dot, container);
  EXPECT_EQ(served.at("config_from"), "site");
  EXPECT_EQ(served.at("code_from"), "cache");
  EXPECT_TRUE(read_file(site) == exported);
  EXPECT_EQ(std::distance(fs::directory_iterator(site.parent_path()), {}), 1);

  for (const Arguments& lacking :
       {Arguments{"run", "sddmm", "--matrix", "stencil7:3", "--format", "csr", "--k", "5"},
        {"run", "bsrsm", "--matrix", "stencil7:2", "--block", "3"}}) {
    const Outcome refused = run_kiln(lacking, container);
    ASSERT_THAT(refused, FieldsAre(1, "", HasSubstr("no cache holds")));
    const Outcome added =
        execute({"sh", "-c", fmt::format("PATH=$0:$PATH; {}", split(refused.err, '\n').at(1)),
                 command_file().parent_path()});
    EXPECT_EQ(added.status, 0) << added.err;
    EXPECT_EQ(kiln_json(lacking, container).at("code_from"), "cache");
  }
}

TEST(Prune, MendsWhatVerifyFindsAndKeepsEveryWinner) {
  for (const char* key : {"sound", "old", "cut"}) open_cache().put(code("one", key));
  open_cache().put(winner("a"));
  open_cache().put(cache::Measurement{subject(), "input", "config", "build", "ok", "", 1});
  run_sql(
      cache_file(),
      "UPDATE code SET bytes = x'00' WHERE key = 'cut'; UPDATE code_use SET used_at = 5 WHERE key = 'old'");
  const std::string before = read_file(cache_file());
  EXPECT_THAT(run_kiln({"cache", "verify"}), FieldsAre(1, HasSubstr("fails its checksum"), ""));
  EXPECT_TRUE(read_file(cache_file()) == before);
  const json pruned = kiln_json({"cache", "prune", "--unused-for", "30d"});
  EXPECT_EQ(pruned.at("damaged_code_objects"), 1);
  EXPECT_EQ(pruned.at("evicted_code_objects"), 1);
  EXPECT_TRUE(open_cache().code("sound", "one"));

  run_sql(cache_file(), "DROP TABLE seen");
  EXPECT_THAT(run_kiln({"cache", "verify"}), FieldsAre(1, HasSubstr("the table seen is missing"), ""));
  EXPECT_THAT(run_kiln({"cache", "prune"}),
              FieldsAre(0, HasSubstr("and 0 measurements"), HasSubstr("was damaged")));
  EXPECT_EQ(kiln_json({"cache", "prune", "--limit", "0", "--measurements"}).at("measurements"), 1);
  EXPECT_THAT(open_cache().code_summary(), IsEmpty());
  EXPECT_THAT(open_cache().winners(), ElementsAre(winner("a")));
  EXPECT_EQ(kiln_json({"cache", "verify"}).at("ok"), true);
}

TEST(SharedCache, CommandsTuneWhatAnyHostHasSeenAndGatherTheirFiles) {
  const ScopedVariable shared("KILN_CACHE_SHARED", "yes");
  const Arguments run{"run", "dot", "--n", "100"};
  kiln_json(run);
  EXPECT_FALSE(fs::exists(cache_file()));
  const fs::path hosts = beside_cache("cache.db.hosts");
  fs::rename(hosts / (host_name() + ".db"), hosts / "another.db");
  EXPECT_EQ(kiln_json({"cache", "list"}).at("hosts").at(0).at("untuned").size(), 1U);

  EXPECT_EQ(kiln_json({"cache", "prune"}).at("hosts"), 1);
  EXPECT_FALSE(fs::exists(hosts / "another.db"));
  EXPECT_EQ(kiln_json(run).at("code_from"), "cache");

  kiln_json({"run", "asum", "--n", "100"});
  fs::rename(hosts / (host_name() + ".db"), hosts / "another.db");
  EXPECT_EQ(kiln_json({"tune", "asum", "--seen", "--budget", "1ms"}).at("tuned").size(), 1U);
  EXPECT_EQ(kiln_json({"run", "asum", "--n", "100"}).at("config_from"), "tuned");
  EXPECT_FALSE(fs::exists(beside_cache("cache.db.writer")));
}

}  // namespace
}  // namespace kiln::test
