// kiln cache list, show, stats and report.
#include "tests/support/command.hpp"
#include "tests/support/records.hpp"

namespace kiln::test {
namespace {

using testing::Not;

std::vector<std::string> configs_listed(const Arguments& filters) {
  std::vector<std::string> configs;
  const json listing = kiln_json(Arguments{"cache", "list"} + filters);
  for (const json& listed : listing.at("winners")) configs.push_back(listed.at("config"));
  return configs;
}

TEST(CacheList, FiltersByOperationTypeAndGpu) {
  open_cache().put(cache::Winner{{"gfx90a", 104, "dot", "type=f16 n=1"}, "AMD MI210", "a", "", "", 2, 3});
  open_cache().put(cache::Winner{{"gfx90a", 104, "sddmm", "k=4 type=bf16"}, "AMD MI210", "b", "", "", 2, 3});
  open_cache().put(cache::Winner{{"sm_90", 132, "dot", "type=f32 n=1"}, "NVIDIA H200", "c", "", "", 2, 3});
  EXPECT_THAT(configs_listed({}), ElementsAre("a", "b", "c"));
  EXPECT_THAT(configs_listed({"dot"}), ElementsAre("a", "c"));
  EXPECT_THAT(configs_listed({"--type", "f16"}), ElementsAre("a"));
  EXPECT_THAT(configs_listed({"--gpu", "gfx90a:xnack-"}), ElementsAre("a", "b"));
  EXPECT_THAT(configs_listed({"--operation", "dot", "--gpu", "h200"}), ElementsAre("c"));
  EXPECT_THAT(configs_listed({"--problem", "k=4 type=bf16"}), ElementsAre("b"));
  EXPECT_THAT(run_kiln({"cache", "list", "sddmm"}).out, AllOf(HasSubstr("1.50x"), HasSubstr("unusable")));

  const json stats = kiln_json({"cache", "stats"});
  EXPECT_EQ(stats.at("winners"), 3);
  EXPECT_EQ(stats.at("unusable"), 3);
  EXPECT_NEAR(stats.at("operations").at(2).at("mean_gain").get<double>(), 1.5, 1e-9);
}

TEST(CacheCommands, CreateNoCacheToInspect) {
  for (const char* command : {"list", "stats", "verify"})
    EXPECT_EQ(run_kiln({"cache", command}).status, 0) << command;
  EXPECT_EQ(kiln_json({"cache", "stats"}).at("winners"), 0);
  EXPECT_THAT(run_kiln({"cache", "report", "-"}).out, HasSubstr("no winners"));
  EXPECT_THAT(run_kiln({"cache", "export", beside_cache("out.json")}),
              testing::FieldsAre(1, "", HasSubstr("does not exist")));
  EXPECT_TRUE(std::filesystem::is_empty(cache_file().parent_path()));
}

TEST(CacheCommands, AMissingSiteCacheFailsOnlyVerify) {
  open_cache().put(winner("a"));
  const Arguments site{"KILN_SITE_CACHE=missing.db"};
  EXPECT_THAT(run_kiln({"cache", "list"}, site),
              testing::FieldsAre(0, HasSubstr("Winners: 1"), HasSubstr("missing.db")));
  EXPECT_EQ(run_kiln({"cache", "verify"}, site).status, 1);
}

TEST(CacheShow, ExplainsAWinnerAndGivesItsSourceAndCode) {
  const Arguments problem{"dot", "--n", "100"};
  const json tuned = kiln_json(Arguments{"tune", "--budget", "1ms"} + problem).at("tuned").at(0);
  const std::string id = tuned.at("id");
  run_sql(
      cache_file(),
      "UPDATE measurements SET outcome = 'hang', reason = 'it never ended', time_us = NULL WHERE config = "
      "(SELECT min(config) FROM measurements WHERE config != (SELECT config FROM winners))");
  const json shown = kiln_json(Arguments{"cache", "show"} + problem).at("winners").at(0);
  EXPECT_EQ(shown.at("config"), tuned.at("config"));
  EXPECT_EQ(shown.at("state"), "current");
  EXPECT_EQ(shown.at("failures").at(0).at("reason"), "it never ended");
  ASSERT_EQ(shown.at("runners_up").size(), cache::totals_of(open_cache()).measurements - 2);
  EXPECT_LE(shown.at("runners_up").front().at("time_us"), shown.at("runners_up").back().at("time_us"));
  EXPECT_THAT(run_kiln({"cache", "show", id}).out,
              AllOf(HasSubstr("% noise"), HasSubstr("registers"), HasSubstr("it never ended")));

  const std::string entry = shown.at("kernels").at(0).at("kernel");
  const cache::Code from_source = Compiler::require(device_info().architecture)
                                      .compile({entry, run_kiln({"cache", "show", id, "--source"}).out, {}});
  EXPECT_EQ(from_source.resources.registers, shown.at("kernels").at(0).at("registers"));
  const std::string code = read_file(
      kiln_json({"cache", "show", id, "--code", beside_cache("code")}).at("files").at(0).get<std::string>());
  EXPECT_THAT(code, AllOf(testing::StartsWith("\177ELF"),
                          testing::SizeIs(shown.at("kernels").at(0).at("bytes").get<std::size_t>())));

  const std::string page = run_kiln({"cache", "report", "-"}).out;
  EXPECT_THAT(page, AllOf(HasSubstr(id), HasSubstr("<rect"), HasSubstr("<circle"), Not(HasSubstr("http:")),
                          Not(HasSubstr("https:"))));
}

TEST(CacheCommands, StoredTextStaysText) {
  const std::string nasty = "\033[2J\302\233<script>alert(\"&')</script>{}%s\nforged";
  const cache::Subject subject{nasty, 1, nasty, nasty};
  cache::Store store = open_cache();
  store.put(cache::Winner{subject, nasty, nasty, nasty, nasty, 0, 1e308, -1, INT64_MAX});
  for (const char* value : {"1", "2"})
    store.put(cache::Measurement{subject, nasty, fmt::format("<b>={}", value), nasty, "ok", "", 1});
  store.put(cache::Measurement{subject, nasty, "x" + nasty, nasty, nasty, nasty, std::nullopt});
  store.put(cache::Sighting{{nasty, 2, nasty, nasty}, nasty});
  store.put(cache::Code{nasty, nasty, nasty, nasty, {}, "code"});
  run_sql(cache_file(), "UPDATE code SET checksum = ''");
  for (const char* command : {"list", "show", "stats", "verify"}) {
    for (const Arguments& flags : {Arguments{}, {"--json"}})
      EXPECT_THAT(run_kiln(Arguments{"cache", command} + flags).out,
                  AllOf(HasSubstr("<script>"), Not(HasSubstr("\033")), Not(HasSubstr("\302\233")),
                        Not(HasSubstr("\nforged"))))
          << command;
  }
  EXPECT_THAT(run_kiln({"cache", "report", "-"}).out,
              AllOf(HasSubstr("&#60;script&#62;alert(&#34;&#38;&#39;)"), HasSubstr("&#60;b&#62;"),
                    Not(HasSubstr("<script")), Not(HasSubstr("<b>")), Not(HasSubstr("\"nan")),
                    Not(HasSubstr("\"inf"))));
}

}  // namespace
}  // namespace kiln::test
