// The commands on a user's kernel.
#include "tests/support/user_kernel.hpp"

namespace kiln::test {
namespace {

using testing::FieldsAre;

constexpr const char* with_reference =
    R"({"tunables": {"THREADS": [64]}, "reference": {"entry": "plainly", "block": 1, "grid": 1}})";

std::map<std::string, std::string> failures_in(const json& report) {
  std::map<std::string, std::string> failures;
  for (const json& failure : report.at("failures")) failures[failure.at("config")] = failure.at("reason");
  return failures;
}

TEST(UserKernel, EveryVariantOfTheExamplesMatchesAtOddSizes) {
  for (const char* file : {"transpose.json", "stencil.json"})
    expect_to_be_tuned_and_then_run_from_the_cache(
        {example(file), "--size", "rows=131", "--size", "columns=77"});
}

TEST(UserKernel, VariantsThatDifferFromTheReferenceOrElseTheDefaultLose) {
  for (const char* changes : {with_reference, R"({"tunables": {"THREADS": [64]}})"}) {
    const std::string file =
        write_scale(changes,
                    "if (STYLE != 1 || i != 5) y[i] = factor * x[i] * (STYLE == 2 ? T(1.01) : T(1));"
                    "if (STYLE == 3 && i == 0) y[n] = 0;");
    const json report = kiln_json({"tune", file, "--size", "n=200", "--fresh"}).at("tuned").at(0);
    EXPECT_EQ(report.at("config"), "THREADS=64 STYLE=0");
    EXPECT_THAT(
        failures_in(report),
        ElementsAre(FieldsAre("THREADS=64 STYLE=1", testing::StartsWith("y[5] is unwritten, but should be")),
                    FieldsAre("THREADS=64 STYLE=2", HasSubstr("but should be")),
                    FieldsAre("THREADS=64 STYLE=3", "wrote past the end of y")));
  }
}

TEST(UserKernel, AWrongDefaultIsAnErrorUnlessWithinTheTolerance) {
  const char* body = "y[i] = factor * x[i] * T(1.001);";
  EXPECT_THAT(run_kiln({"run", write_scale(with_reference, body)}),
              FieldsAre(1, HasSubstr("but should be"), ""));
  EXPECT_THAT(run_kiln({"tune", write_scale(with_reference, body)}),
              FieldsAre(1, "", HasSubstr("the default config failed")));
  EXPECT_EQ(kiln_json({"run", write_scale(R"({"reference": "plainly", "tolerance": 0.01})", body)}).at("ok"),
            true);
  EXPECT_THAT(run_kiln({"run", write_scale("{}", "")}),
              FieldsAre(1, "", HasSubstr("the default config wrote nothing")));
}

TEST(UserKernel, NeitherAMaskNorNaNsExcuseAWrongVariant) {
  const std::string masked = write_scale("{}", "y[i] = i % 2 == 0 ? T(-1e9) : STYLE == 1 ? T(777) : x[i];");
  EXPECT_THAT(run_kiln({"run", masked, "--config", "THREADS=64 STYLE=1"}),
              FieldsAre(1, HasSubstr("y[1] is 777"), ""));

  const char* root = "y[i] = sqrt(x[i] - 2);";
  EXPECT_THAT(run_kiln({"run", write_scale("{}", root)}),
              FieldsAre(1, "", HasSubstr("wrote nothing finite to y")));
  json declaration = json::parse(read_file(beside_cache("scale.json")));
  declaration["arguments"][1]["fill"] = {2, 3};
  write_file(beside_cache("scale.json"), declaration.dump());
  EXPECT_EQ(kiln_json({"run", beside_cache("scale.json")}).at("ok"), true);
}

TEST(UserKernel, EveryOutputIsCheckedOnFilledOperands) {
  write_file(beside_cache("count.hip"), R"(
    __global__ void count(float* total, int* bins, const int* at, const long* offsets, int n) {
      for (int i = 0; i < n; ++i) bins[at[i]] += WRONG + (offsets[i] == 3 * i + n ? 1 : 1 << 20);
      *total *= 2;
    }
    __global__ void expected(float* total, int* bins, const int* at, const long* offsets, int n) {
      for (int i = 0; i < n; ++i) ++bins[at[i]];
      *total = 1;
    })");
  write_file(beside_cache("count.json"), R"({"source": "count.hip", "entry": "count", "block": 1, "grid": 1,
    "sizes": {"n": {"typical": 100}}, "tunables": {"WRONG": [0, 1]}, "reference": "expected", "arguments": [
    {"name": "total", "type": "f32", "length": 1, "direction": "inout", "fill": 0.5},
    {"name": "bins", "type": "i32", "length": 5, "direction": "inout", "fill": 7},
    {"name": "at", "type": "i32", "length": "n", "direction": "in", "fill": "random % 5"},
    {"name": "offsets", "type": "i64", "length": "n", "direction": "in", "fill": "3 * i + n"},
    {"name": "n", "type": "i32"}]})");
  const json report = kiln_json({"tune", beside_cache("count.json")}).at("tuned").at(0);
  EXPECT_THAT(failures_in(report), ElementsAre(FieldsAre("WRONG=1", testing::StartsWith("bins[0] is"))));
}

TEST(UserKernel, IsTakenUpByNameAndGoesStaleWhenItsSourceChanges) {
  const std::string file = write_scale(R"({"sizes": {"n": {"multiple_of": 4}}})");
  const Handle handle;
  Buffer<float> y(handle, std::vector<float>(100));
  Kernel(file).launch(handle, y, y, 1, 100);
  finish_background_work();
  const json report = kiln_json({"tune", "--seen"}).at("tuned").at(0);
  EXPECT_EQ(report.at("input"), "scale n=100");
  EXPECT_THAT(report.at("edge_notes").dump(), testing::Not(HasSubstr("not tried")));
  EXPECT_EQ(kiln_json({"cache", "show", file, "--size", "n=128"}).at("winners").at(0).at("state"), "current");
  EXPECT_THAT(run_kiln({"cache", "show", "user.scale", "--source"}).out, HasSubstr("y[i] = factor * x[i];"));

  write_scale("{}", "y[i] = x[i] * factor;");
  EXPECT_EQ(kiln_json({"cache", "list"}).at("winners").at(0).at("state"), "stale");
  kiln_json({"cache", "export", beside_cache("export.db")});
  EXPECT_THAT(cache::Store(beside_cache("export.db"), cache::Access::read).kernel_files(), IsEmpty());
  std::filesystem::remove(file);
  EXPECT_THAT(run_kiln({"cache", "list"}),
              FieldsAre(0, HasSubstr("unknown"), HasSubstr("leaving out user.scale")));
}

TEST(UserKernel, RunsFromASiteCacheWithoutACompiler) {
  KILN_SKIP_UNLESS_A_NAMED_TARGET();
  const std::string file = write_scale(with_reference);
  const std::string site = beside_cache("site.db");
  const Arguments container{"KILN_CACHE=off", "KILN_JIT=off", "KILN_SITE_CACHE=" + site};
  kiln_json({"compile", file, "--type", "f32", "--target", device_info().architecture.name},
            {"KILN_CACHE=" + site});
  EXPECT_EQ(kiln_json({"run", file, "--size", "n=9"}, container).at("code_from"), "cache");
  EXPECT_THAT(run_kiln({"run", file, "--type", "f64"}, container).err,
              HasSubstr(fmt::format("kiln compile '{}' --problem 'type=f64 n=512'", file)));
}

TEST(UserKernel, BadFlagsGetTheirCause) {
  const std::string file = write_scale();
  const std::tuple<Arguments, int, const char*> cases[] = {
      {{"--size", "m=5"}, 2, "user.scale takes no --size m"},
      {{"--size", "5"}, 2, "NAME=VALUE"},
      {{"--size", "n=3000000000"}, 2, "from 0 to 2147483647"},
      {{"--type", "f16"}, 2, "T one of: f32, f64"},
      {{"--k", "5"}, 2, "takes no --k"}};
  for (const char* command : {"run", "tune"})
    for (const auto& [flags, status, cause] : cases)
      EXPECT_THAT(run_kiln(Arguments{command, file} + flags), FieldsAre(status, "", HasSubstr(cause)));
  EXPECT_THAT(run_kiln({"run", "missing.json"}), FieldsAre(1, "", HasSubstr("missing.json: No such file")));
  EXPECT_EQ(
      json_of({program("kiln-bench"), file, "--size", "n=50", "--budget", "100ms"}).at(0).at("config_from"),
      "tuned");
}

}  // namespace
}  // namespace kiln::test
