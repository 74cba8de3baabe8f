#include "runtime/engine/space.hpp"
#include "runtime/user/kernel_operation.hpp"
#include "tests/support/user_kernel.hpp"

namespace kiln::test {
namespace {

std::string key_of(const std::string& file) {
  const Operation& operation = user::KernelOperation::load(file);
  const Architecture target = architecture_named("gfx90a");
  const Problem problem = operation.standard_grid().front();
  return code_key(operation.kernels(problem, target, operation.default_config(problem, target)).front(),
                  target);
}

TEST(Declaration, AMistakeIsNamedWithItsPlace) {
  const std::pair<const char*, const char*> cases[] = {
      {R"({"tuneables": {}})", R"(scale.json: unknown key "tuneables"; the keys here are name, source)"},
      {R"({"sizes": {"n": {"buckets": 4}}})", R"(sizes.n: unknown key "buckets")"},
      {R"({"grid": null})", R"("grid" is missing)"},
      {R"({"source": "missing.hip"})", "missing.hip: No such file"},
      {R"({"grid": "m / THREADS"})",
       "grid: unknown name 'm'; the names here are STYLE, THREADS, bucket(n), compute_units, n, sizeof(T), "
       "wave_size"},
      {R"({"grid": [1, 2, 3, 4]})", "a list of 1 to 3"},
      {R"({"constraints": ["n % THREADS == 0"]})",
       "constraints[0]: n cannot be used here: a variant serves a whole bucket"},
      {R"({"tunables": {"STYLE": []}})", "tunables.STYLE: it is [], but must be a list of 1 to 1024"},
      {R"({"tunables": {"STYLE": [1, 1]}})", "STYLE[1]: it is listed twice"},
      {R"({"tunables": {"STYLE": [1.5]}})", "a whole number"},
      {R"({"tunables": {"n": [1]}})", "that name is taken"},
      {R"({"tunables": {"A B": [1]}})", "a C identifier"},
      {R"({"types": {"T": ["float"]}})", "one of f32, f64"},
      {R"({"types": {"U": ["f32"]}})", "none has the type U"},
      {R"({"sizes": {"n": {"bucket": 3}}})", R"("exact", or the factor)"},
      {R"({"sizes": {"n": {"multiple_of": 7}}})", "typical: it must be a multiple of 7"},
      {R"json({"entry": "scale(); exit()"})json", "it must name a kernel"},
      {R"({"arguments": [{"name": "y", "type": "T", "length": "n", "direction": "in"}]})",
       R"("out" or "inout")"},
      {R"({"arguments": [{"name": "y", "type": "T", "length": "n"}]})",
       R"(arguments[0]: "direction" is missing)"},
      {R"({"arguments": [{"name": "y", "type": "T", "length": "THREADS", "direction": "out"}]})",
       "THREADS cannot be used here"},
      {R"({"arguments": [{"name": "at", "type": "i32", "length": "n", "direction": "in"}]})",
       R"(an integer needs a "fill")"},
      {R"({"constraints": ["THREADS > 128"]})",
       "no config is legal for 'type=f32 n=512' on gfx90a; the first, 'THREADS=64 STYLE=0', breaks the "
       "constraint 'THREADS > 128'"},
      {R"({"block": ["THREADS", 32]})", "makes a block of 64 x 32 threads"},
      {R"json({"constraints": ["THREADS / (STYLE * 0)"]})json", "divides by zero"}};
  for (const auto& [changes, cause] : cases)
    EXPECT_THAT(error_of([&] { key_of(write_scale(changes)); }), HasSubstr(cause));

  for (const auto& [text, cause] :
       {std::pair<std::string, const char*>{R"({"source": 1, "source": 2})", "given twice"},
        {"{\n\"source\": \"a\",\n}", "line 3"},
        {std::string(100'000, '['), "nested too deeply"},
        {std::string("\xff\xfe{\0", 4), "UTF-16"},
        {std::string(5 << 20, ' '), "larger than the limit"}}) {
    write_file(beside_cache("bad.json"), text);
    EXPECT_THAT(error_of([] { Kernel(beside_cache("bad.json")); }),
                AllOf(HasSubstr("bad.json"), HasSubstr(cause)));
  }
}

TEST(Declaration, ASpaceTooLargeToListIsRefused) {
  json tunables;
  for (char name = 'A'; name < 'T'; ++name) tunables[std::string{name}] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
  EXPECT_THAT(error_of([&] { Kernel(write_scale(json{{"tunables", tunables}}.dump().c_str())); }),
              HasSubstr("8000000 combinations, and the limit is 1000000"));
}

TEST(Declaration, AConfigThatDividesByZeroIsLeftOutAndTheDefaultIsTheFirstLegalOne) {
  const Operation& operation =
      user::KernelOperation::load(write_scale(R"({"constraints": ["THREADS % STYLE == 0"]})"));
  const Space space(operation.standard_grid().front(), architecture_named("sm_90"));
  EXPECT_THAT(space.configs(), ElementsAre(Config{64, 1}, Config{64, 2}, Config{128, 1}, Config{128, 2}));
  EXPECT_THAT(space.default_config(), ElementsAre(64, 1));
}

TEST(Declaration, AConstraintSeesTheTopOfABucketAndNoWinnerLeavesItsOwn) {
  const std::string file = write_scale(
      R"json({"constraints": ["THREADS >= bucket(n)"], "sizes": {"n": {"typical": 64, "max": 100}}})json");
  kiln_json({"tune", file, "--size", "n=20"});
  EXPECT_EQ(kiln_json({"run", file, "--size", "n=40"}).at("config_from"), "default");
  EXPECT_EQ(kiln_json({"run", file, "--size", "n=65"}).at("config"), "THREADS=128 STYLE=0");
}

TEST(Sources, AnEditToAnIncludeMissesButAMoveOrAnEditorsHabitsDoNot) {
  const std::string file = write_scale("{}", "#include \"parts/outer.h\"");
  write_file(beside_cache("parts/outer.h"),
             "#pragma once\n  #  include \"../inner.h\" // why\n#include \"outer.h\"\n");
  write_file(beside_cache("inner.h"), "y[i] = 1;\n");
  const std::string key = key_of(file);

  const TemporaryFolder moved;
  std::filesystem::copy(cache_file().parent_path(), moved.path(), std::filesystem::copy_options::recursive);
  write_file(moved.path() / "inner.h", "\xef\xbb\xbfy[i] = 1;\r\n");
  write_file(moved.path() / "scale.json", "\xef\xbb\xbf// A comment\r\n" + read_file(file));
  EXPECT_EQ(key_of(moved.path() / "scale.json"), key);
  write_file(beside_cache("inner.h"), "y[i] = 2;\n");
  EXPECT_NE(key_of(file), key);
}

}  // namespace
}  // namespace kiln::test
