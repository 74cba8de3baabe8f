#include "runtime/compiler/compiler.hpp"

#include "tests/support/sandbox.hpp"
#include "tests/support/targets.hpp"

namespace kiln::test {
namespace {

KernelSource kernel_with(const std::string& body) {
  return with_embedded_headers(
      "entry", "#include \"common/lanes.hip\"\nextern \"C\" __global__ void entry(float* p) {" + body + "}");
}

TEST(Source, CarriesWhatItIncludesAndNoMore) {
  std::vector<std::string> names;
  for (const SourceFile& header : kernel_with("").headers) names.push_back(header.name());
  EXPECT_THAT(names,
              testing::IsSupersetOf({"common/lanes.hip", "common/scalars.hip", "common/platform.hip"}));
  EXPECT_THAT(names, testing::Each(testing::StartsWith("common/")));
}

TEST(CodeKey, ChangesWithEveryInput) {
  const Architecture target = architecture_named("gfx90a");
  const KernelSource source = kernel_with("");
  const std::string key = code_key(source, target);
  KernelSource edited_header = source;
  const SourceFile& last = source.headers.back();
  edited_header.headers.back() = {last.name(), std::string(last.text()) + " "};
  EXPECT_NE(code_key(edited_header, target), key);
  EXPECT_NE(code_key(kernel_with(" "), target), key);
  EXPECT_NE(code_key(source, architecture_named("gfx906")), key);
  EXPECT_NE(code_key(source, architecture_of_device("gfx90a", Vendor::amd, 32)), key);
  EXPECT_EQ(code_key(source, architecture_named("gfx90a:sramecc+:xnack-")), key);
}

class EachCompiler : public EachTarget {
 protected:
  /// Static, for a death test's plain function.
  static cache::Code compile(const std::string& body) {
    return Compiler::require(architecture_named(GetParam())).compile(kernel_with(body));
  }
};

INSTANTIATE_TEST_SUITE_P(Target, EachCompiler, testing::Values("gfx90a", "gfx1030", "sm_90", "emu64"),
                         name_of_target);

TEST_P(EachCompiler, CompilesThePlatformLayerAndReportsResources) {
  const cache::Code code = compile(R"(
    __shared__ float tile[256];
    tile[threadIdx.x] = kiln::LaneGroup<kiln::wave_size>::sum(kiln::dynamic_shared<float>()[threadIdx.x]);
    kiln::sync_wave();
    p[1] = tile[kiln::load_acquire(reinterpret_cast<int*>(p))];
    kiln::store_release(reinterpret_cast<int*>(p), 1);)");
  EXPECT_THAT(code.bytes, testing::StartsWith("\177ELF"));
  if (code.target == "emu64") return;
  EXPECT_GT(code.resources.registers, 0);
  EXPECT_GE(code.resources.shared_bytes, 1024);
  EXPECT_EQ(code.resources.scratch_bytes, 0);
  EXPECT_GE(
      compile("volatile float big[2000]; big[int(p[0])] = 1; p[1] = big[int(p[2])];").resources.scratch_bytes,
      8000);
}

TEST_P(EachCompiler, AnErrorCarriesTheCompilersWords) {
  EXPECT_THAT(error_of([] { compile("misspelt();"); }),
              AllOf(HasSubstr("compile_error"), HasSubstr("misspelt")));
}

TEST_P(EachCompiler, WorksAgainAfterTheProgramsExitHasDestroyedItsStatics) {
  const auto compile_twice = [] {
    static const Compiler compiler = Compiler::require(architecture_named(GetParam()));
    std::atexit([] { fmt::print(stderr, "late {}", compiler.compile(kernel_with("p[0] = 2;")).entry); });
    compile("p[0] = 1;");
    std::exit(0);
  };
  EXPECT_EXIT(compile_twice(), testing::ExitedWithCode(0), "late [a-z]");
}

TEST(Compiler, NamesATargetThatItDoesNotKnow) {
  for (const auto& [name, vendor] : {std::pair{"sm_30", Vendor::nvidia}, {"gfx9999", Vendor::amd}}) {
    const auto compiler = Compiler::find(architecture_of_device(name, vendor, 32));
    if (!compiler) continue;
    EXPECT_THAT(error_of([&] { compiler->compile(kernel_with("")); }),
                HasSubstr(fmt::format("does not know {}", name)));
  }
}

TEST(Compiler, NamesAnUnusableTemporaryFolder) {
  const ScopedVariable folder("TMPDIR", "/no/such/folder");
  for (const char* target : {"gfx90a", "emu32"}) {
    const auto compiler = Compiler::find(architecture_named(target));
    if (!compiler) continue;
    EXPECT_THAT(error_of([&] { compiler->compile(kernel_with("")); }), HasSubstr("/no/such/folder"));
  }
}

}  // namespace
}  // namespace kiln::test
