#include <elf.h>

#include "runtime/compiler/compiler.hpp"
#include "tests/support/command.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;

Arguments small_run() { return {"run", "sddmm", "--matrix", "stencil7:4", "--k", "8", "--preprocess", "no"}; }

TEST(Command, ATunedWinnerServesANewProcessWithoutCompiling) {
  KILN_SKIP_WITHOUT_DATA();
  const std::string matrix =
      data_folder() / "matrices" / (on_emulator() ? "cora.mtx.gz" : "email-Enron.mtx.gz");
  const Arguments problem{"sddmm", "--matrix", matrix, "--type", "f32", "--k", "128"};
  const json winner = kiln_json(Arguments{"tune", "--budget", "3s"} + problem).at("tuned").at(0);
  EXPECT_THAT(winner.at("failures"), IsEmpty());
  const json run = kiln_json(Arguments{"run"} + problem);
  EXPECT_EQ(run.at("ok"), true);
  EXPECT_EQ(run.at("config"), winner.at("config"));
  EXPECT_EQ(run.at("config_from"), "tuned");
  EXPECT_EQ(run.at("code_from"), "cache");
  EXPECT_THAT(run_kiln({"cache", "list"}).out, HasSubstr(winner.at("config")));
}

TEST(Command, CodeIsCompiledOnceAndAgainIfDamagedOrUntrusted) {
  const auto code_from = [] { return kiln_json(small_run()).at("code_from"); };
  EXPECT_EQ(code_from(), "compiled");
  EXPECT_EQ(code_from(), "cache");
  run_sql(cache_file(), "UPDATE code SET bytes = substr(bytes, 1, 100)");
  EXPECT_EQ(code_from(), "compiled");
  run_sql(cache_file(), "UPDATE code SET compiler = 'an older one'");
  EXPECT_EQ(code_from(), "compiled");
  EXPECT_EQ(code_from(), "cache");
  fs::permissions(cache_file(), fs::perms::others_write, fs::perm_options::add);
  EXPECT_EQ(code_from(), "compiled");
}

TEST(Command, AMovedBuildCompilesNothing) {
  kiln_json(small_run());
  const TemporaryFolder moved;
  fs::copy(module_folder().parent_path(), moved.path() / "lib", fs::copy_options::recursive);
  fs::create_directory(moved.path() / "bin");
  fs::copy(command_file(), moved.path() / "bin");
  EXPECT_EQ(json_of(Arguments{moved.path() / "bin/kiln"} + small_run()).at("code_from"), "cache");
}

TEST(Command, ACallWorksWithoutAUsableCacheButTuningSaysSo) {
  write_file(cache_file(), "Not a database, but long enough to be taken for the start of one.");
  for (const std::string& cache : Arguments{cache_file(), "/proc/nowhere/cache.db", "off"}) {
    const Outcome run = run_kiln(small_run(), {"KILN_CACHE=" + cache});
    EXPECT_EQ(run.status, 0);
    EXPECT_EQ(std::ranges::count(run.err, '\n'), cache == "off" ? 0 : 1) << run.err;
    EXPECT_THAT(run_kiln({"tune", "sddmm", "--k", "4"}, {"KILN_CACHE=" + cache}),
                testing::FieldsAre(1, "", AllOf(HasSubstr("cache"), testing::Not(HasSubstr("going on")))));
  }
}

TEST(Command, BadInputGetsItsCauseAndLeavesTheCacheAlone) {
  kiln_json(small_run());
  const std::string before = read_file(cache_file());
  const auto file = [](const char* name, const char* rest) {
    const fs::path path = cache_file().replace_filename(name);
    write_file(path, std::string("%%MatrixMarket matrix ") + rest);
    return path.string();
  };
  const std::tuple<Arguments, int, const char*> problems[] = {
      {{"--matrix", "missing.mtx"}, 1, "missing.mtx: No such file"},
      {{"--matrix", file("cut.mtx", "coordinate real general\n9 9 5\n1 1 1\n")}, 1, "cut off"},
      {{"--matrix", file("dense.mtx", "array real general\n1 1\n1\n")}, 1, "dense (array)"},
      {{"--matrix", file("huge.mtx", "coordinate real general\n9 9 99999999999\n")}, 1, "too large"},
      {{"--matrix", file("tall.mtx", "coordinate real general\n2000000000 9 1\n1 1 1\n"), "--k", "4096"},
       1,
       "too large"},
      {{"--matrix", "uniform:100000000:9", "--k", "4096"}, 1, "too large"},
      {{"--type", "c64", "--align", "4"}, 2, "c64 needs at least 8"},
      {{"--beta", "1e300"}, 2, "from -3e38 to 3e38"},
      {{"--matrix", "uniform:5"}, 2, "uniform:ROWS:PER_ROW"},
      {{"--type", "f33"}, 2, "f32, f64, c32, c64"},
      {{"--k", "-1"}, 2, "--k is '-1'"},
      {{"--k", "1e3"}, 2, "whole number"},
      {{"--kk", "1"}, 2, "--kk"},
      {{"--k", "4", "--device", "99"}, 1, "no device 99"}};
  for (const char* command : {"run", "tune"})
    for (const auto& [arguments, status, cause] : problems)
      EXPECT_THAT(run_kiln(Arguments{command, "sddmm"} + arguments),
                  testing::FieldsAre(status, "", HasSubstr(cause)));

  const std::tuple<Arguments, int, const char*> others[] = {
      {{}, 2, "a command is needed"},
      {{"tuen"}, 2, "tuen"},
      {{"run", "sdmm"}, 2, "known ones are: sddmm"},
      {small_run() + Arguments{"--config", "threads=3"}, 2, "not a legal config"},
      {{"tune", "--budget", "soon"}, 2, "30s, 5m, 2h or 7d"},
      {{"tune", "--shard", "2/2"}, 2, "from 0 to N-1"},
      {{"tune", "--shard", "auto"}, 2, "mpirun or srun"},
      {{"tune", "--k", "4"}, 2, "needs an operation"},
      {{"tune", "sddmm", "--seen", "--k", "4"}, 2, "cannot be combined"},
      {{"tune", "dot", "--problem", "n=5"}, 2, "such as 'type=f32"},
      {{"compile", "--problem", "n=5", "--target", "emu32"}, 2, "needs an operation"},
      {{"cache", "prune", "--limit", "some"}, 2, "500M or 2G"},
      {{"cache", "prune", "--unused-for", "long"}, 2, "--unused-for is 'long'"},
      {{"cache", "show", "nothing"}, 1, "no winner matches"},
      {{"compile", "sddmm"}, 2, "--target"},
      {{"compile", "sddmm", "--target", "gfx9999"}, 2, "unknown target 'gfx9999'; the known ones are gfx900"},
      {{"cache", "import", "missing.db"}, 1, "missing.db: No such file"},
      {{"cache", "import", file("text.db", "is not a database, though it is long enough for one")},
       1,
       "text.db"}};
  for (const auto& [arguments, status, cause] : others)
    EXPECT_THAT(run_kiln(arguments), testing::FieldsAre(status, "", HasSubstr(cause)));

  for (const Arguments& command :
       {small_run(), {"tune"}, {"devices"}, {"cache", "list"}, {"compile", "--target", "emu32"}})
    EXPECT_THAT(run_kiln(command, {"KILN_TUNE=yes"}), testing::FieldsAre(1, "", HasSubstr("off, first-use")));
  EXPECT_THAT(run_kiln({"tune", "--shard", "auto"}, {"SLURM_PROCID=x", "SLURM_NTASKS=2", "SLURM_LOCALID=0"}),
              testing::FieldsAre(2, "", HasSubstr("SLURM_PROCID='x'")));
  EXPECT_EQ(read_file(cache_file()), before);
}

TEST(Command, AnErrorIsJsonTooWhenAsked) {
  const json result = json::parse(run_kiln({"run", "sddmm", "--matrix", "caf\xe9.mtx", "--json"}).out);
  EXPECT_EQ(result.at("ok"), false);
  EXPECT_THAT(result.at("error"), HasSubstr("No such file"));
}

TEST(Command, DevicesAccountsForEveryBackEnd) {
  const json listing = kiln_json({"devices"});
  EXPECT_EQ(listing.at("backend"), device_info().backend);
  for (const char* backend : {"hip", "cuda", "emulator"}) {
    const bool is_listed = std::ranges::any_of(
        listing.at("devices"), [&](const json& device) { return device.at("backend") == backend; });
    EXPECT_NE(is_listed, listing.at("unavailable").contains(backend)) << backend;
  }
}

TEST(Command, CodeCompiledAheadServesAsASiteCache) {
  KILN_SKIP_UNLESS_A_NAMED_TARGET();
  const std::string site = cache_file().replace_filename("site.db");
  const Arguments problem{"sddmm", "--matrix", "stencil7:4", "--k", "24"};
  const Arguments compile = Arguments{"compile", "--target", device_info().architecture.name} + problem;
  EXPECT_EQ(kiln_json(compile, {"KILN_CACHE=" + site}).at("code").at(0).at("code_from"), "compiled");
  EXPECT_EQ(kiln_json(compile, {"KILN_CACHE=" + site}).at("code").at(0).at("code_from"), "cache");
  EXPECT_EQ(kiln_json(Arguments{"run"} + problem, {"KILN_SITE_CACHE=" + site}).at("code_from"), "cache");
  EXPECT_EQ(kiln_json({"cache", "list"}, {"KILN_SITE_CACHE=" + site}).at("site").at(0).at("code").size(), 1U);
}

class Target : public testing::TestWithParam<std::pair<const char*, int>> {};
INSTANTIATE_TEST_SUITE_P(Compile, Target,
                         testing::Values(std::pair{"gfx90a", EM_AMDGPU}, std::pair{"sm_90", EM_CUDA}),
                         [](const auto& target) { return target.param.first; });

TEST_P(Target, GetsRealCodeForItsDefaultsAndWinners) {
  const auto [target, machine] = GetParam();
  if (!Compiler::find(architecture_named(target))) GTEST_SKIP() << "no compiler for " << target;
  const std::string problem =
      "format=csr index=i64 type=c32 a=contiguous b=strided align=16 strides=narrow k=16 k_factor=16 "
      "k_fill=any "
      "entries=4096 columns=1024 "
      "row_length=1 reuse=low batches=one pattern=unknown";
  const std::string config =
      "pack=0 matrix=0 lanes=2 steps=4 unroll=2 walk=1 keep_row=1 threads=512 prefetch=0";
  open_cache().put(cache::Winner{{target, 7, "sddmm", problem}, "", config, "", ""});
  const json code = kiln_json({"compile", "sddmm", "--target", target}, {"KILN_BACKEND=hip"}).at("code");
  EXPECT_THAT(code.dump(),
              HasSubstr("csr_i64_c32_k16_align16_threads512_lanes2_unroll2_walk1_keep_row_whole_strided_b"));
  for (const json& object : code) {
    const std::string kernel = object.at("kernel");
    if (kernel.contains("threads512")) continue;
    // NVRTC gives each of these one slot of stack.
    const bool has_slot = machine == EM_CUDA && (kernel == "sddmm_analysis_ell_i32" ||
                                                 kernel.starts_with("sddmm_coo_i32_bf16_k64_") ||
                                                 kernel.starts_with("sddmm_coo_i32_c64_k8_"));
    EXPECT_LE(object.at("scratch_bytes"), has_slot ? 8 : 0) << object;
  }

  SQLite::Database database(cache_file().string());
  const std::string query = fmt::format(
      "SELECT count(*) FROM code WHERE hex(substr(bytes, 1, 4)) = '7F454C46' AND hex(substr(bytes, 19, 1)) = "
      "'{:02X}'",
      machine);
  EXPECT_EQ(database.execAndGet(query).getInt(), code.size());
  EXPECT_GT(code.size(), 30U);
}

TEST(Command, ATargetThatHiprtcDoesNotKnowIsAnError) {
  const auto compiler = Compiler::find(architecture_named("gfx1201"));
  if (!compiler || !compiler->identity().starts_with("libamdhip64.so.5")) GTEST_SKIP() << "needs hipRTC 5";
  EXPECT_THAT(run_kiln({"compile", "sddmm", "--target", "gfx1201"}, {"KILN_HIPRTC="}),
              testing::FieldsAre(1, "", AllOf(HasSubstr("does not know gfx1201"), HasSubstr("KILN_HIPRTC"))));
}

TEST(Bench, PrintsARowWithEveryColumn) {
  const json rows =
      json_of({program("kiln-bench"), "sddmm", "--matrix", "stencil7:4", "--k", "8", "--budget", "200ms"});
  ASSERT_EQ(rows.size(), 1U);
  for (const char* column : {"group", "case", "device", "peer", "peer_us", "floor_us", "error"})
    EXPECT_TRUE(rows[0].contains(column)) << column;
  EXPECT_EQ(rows[0].at("config_from"), "tuned");
  EXPECT_GT(rows[0].at("kiln_us"), 0);
  EXPECT_EQ(json_of({program("kiln-bench"), "sddmm", "--matrix", "stencil7:4", "--k", "8", "--untuned"})
                .at(0)
                .at("config_from"),
            "default");
}

json drawn(std::vector<std::string> arguments, const char* seed, const char* count) {
  arguments.insert(arguments.begin(), {program("kiln-bench"), "--untuned", "--largest", "20000", "--seed",
                                       seed, "--draws", count});
  return json_of(arguments);
}

TEST(Bench, DrawsCasesOfEachOperationByItsSeed) {
  const json rows =
      drawn({"--group=fresh.sddmm", "--group=fresh.bsrmm", "--group=fresh.bsrsm", "--group=fresh.reduce"},
            "1", "2");
  ASSERT_EQ(rows.size(), 8U);
  for (const json& row : rows) EXPECT_TRUE(row.at("error").is_number()) << row;
  EXPECT_EQ(drawn({"--group=fresh.sddmm"}, "1", "1").at(0).at("case"), rows[0].at("case"));
  EXPECT_NE(drawn({"--group=fresh.sddmm"}, "2", "1").at(0).at("case"), rows[0].at("case"));
}

TEST(Bench, TimesColdCallsForANamedTarget) {
  EXPECT_EQ(execute({program("kiln-bench"), "--group=engine.cold", "--target=sm_1"}).status, 2);
  const json rows = drawn({"--group=engine.cold", "--target=emu64"}, "1", "1");
  ASSERT_EQ(rows.size(), 4U);
  for (const json& row : rows)
    EXPECT_THAT(row.at("case").get<std::string>(), testing::EndsWith(" for emu64"));
}

}  // namespace
}  // namespace kiln::test
