// What the real hipRTC makes of kiln's kernels. KILN_TEST_DRAWS multiplies the samples, and adds the standard
// grid.
#include "runtime/ops/bsrsm.hpp"
#include "runtime/support/host.hpp"
#include "runtime/user/kernel_operation.hpp"
#include "tests/support/amd.hpp"
#include "tests/support/spaces.hpp"
#include "tests/support/targets.hpp"
#include "tests/support/user_kernel.hpp"
#include "tuner/measure/cold_timer.hpp"
#include "tuner/random_problem.hpp"
#include "tuner/workloads/workload.hpp"

namespace kiln::test {
namespace {

constexpr const char* targets[] = {"gfx906", "gfx90a", "gfx1030", "gfx942", "gfx1100", "gfx1201"};

std::size_t place_of(const Operation& operation, const char* trait) {
  return static_cast<std::size_t>(std::ranges::find(operation.traits(), trait, &Trait::name) -
                                  operation.traits().begin());
}

bool is_reduction(const Operation& operation) {
  return place_of(operation, "sums") < operation.traits().size();
}

class AmdTarget : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override { KILN_SKIP_WITHOUT_HIPRTC_FOR(target_); }

  /// Puts right the traits that no call of the type can have.
  static Problem of_type(Problem problem, const ElementType& type) {
    const Operation& operation = *problem.operation;
    problem.traits[place_of(operation, "type")] = type.position();
    std::int64_t& alignment = problem.traits[place_of(operation, "align")];
    alignment = std::max<std::int64_t>(alignment, type.alignment());
    if (is_reduction(operation) && problem[place_of(operation, "elements")] != 0)
      alignment = type.alignment();
    if (is_reduction(operation) && (operation.name() != "dot" || type.datatype != kiln_datatype_f32_r))
      problem.traits[place_of(operation, "sums")] = 0;
    return problem;
  }

  static std::span<const ElementType> types_of(const Operation& operation) {
    return std::span(element_types).first(operation.traits()[place_of(operation, "type")].labels.size());
  }

  void add(const std::vector<KernelSource>& kernels) {
    for (const KernelSource& kernel : kernels) wanted_.try_emplace(kernel.entry, kernel);
  }

  std::vector<cache::Code> compile_all() {
    tuner::CompilePool pool(target_, Settings::from_environment(), usable_cores());
    std::vector<tuner::CompilePool::Result> results;
    results.reserve(wanted_.size());
    for (const auto& [entry, kernel] : wanted_) results.push_back(pool.submit({kernel}));
    std::vector<cache::Code> objects;
    for (tuner::CompilePool::Result& result : results)
      EXPECT_EQ(error_of([&] { objects.push_back(result.get().front()); }), "no error");
    return objects;
  }

  const Architecture target_ = architecture_named(GetParam());
  const std::optional<int> draws_ = parse_number<int>(environment_variable("KILN_TEST_DRAWS").value_or(""));
  // Each target has a sample of its own.
  tuner::Random random_{std::stoull(target_.name.substr(3), nullptr, 16)};
  std::map<std::string, KernelSource> wanted_;
};

INSTANTIATE_TEST_SUITE_P(Each, AmdTarget, testing::ValuesIn(targets), name_of_target);

TEST_P(AmdTarget, DefaultsNeedNoScratchAndNoMatrixInstructions) {
  std::vector<Problem> problems;
  std::size_t turn = 0;
  for (const tuner::WorkloadFamily* family : tuner::built_in_catalog()) {
    const Operation& operation = family->operation();
    // The six reductions are one template, and take two types each.
    const std::span types = types_of(operation);
    for (int i = 0; i < (is_reduction(operation) ? 2 : std::ssize(types)) * draws_.value_or(1); ++i)
      problems.push_back(of_type(tuner::random_problem(operation, random_), types[turn++ % types.size()]));
    if (!draws_) continue;
    for (const Problem& problem : operation.analysis_problems()) add(operation.analysis_kernels(problem));
  }
  for (const Problem& problem : problems) {
    const Space space(problem, target_);
    add(space.kernels(space.default_config()));
    add(space.operation().analysis_kernels(problem));
  }
  for (const cache::Code& code : compile_all()) {
    EXPECT_EQ(code.resources.scratch_bytes, 0) << code.entry;
    EXPECT_THAT(code.entry, testing::Not(HasSubstr("matrix")));
  }
  RecordProperty("kernels", std::to_string(wanted_.size()));
}

TEST_P(AmdTarget, TheLargestThreadBlocksOfBsrsmNeedNoScratch) {
  const Operation& operation = ops::bsrsm::operation();
  for (const ElementType& type : types_of(operation)) {
    for (const int n : {4, 32}) {
      // Narrow levels and large blocks both ask for as many threads as the registers allow.
      const std::string text = fmt::format(
          "type={} block={} triangle=lower a=row x=column align={} n={} rows=4096 levels=256 width={} "
          "row_length=16 longest_row=16",
          type.name, n == 4 ? 12 : 576, type.alignment(), n, n == 4 ? 16 : 256);
      const Space space(operation.parse_problem(text).value(), target_);
      add({space.kernels(space.default_config()).front()});
    }
  }
  for (const cache::Code& code : compile_all()) EXPECT_EQ(code.resources.scratch_bytes, 0) << code.entry;
}

TEST_P(AmdTarget, EveryAlgorithmCompiles) {
  const std::pair<std::string, const char*> problems[] = {
      {"sddmm",
       "format=csr index=i32 type=f32 a=strided b=strided align=4 strides=narrow k=256 k_factor=256 "
       "k_fill=any "
       "entries=1048576 columns=16384 row_length=64 reuse=high batches=one pattern=clustered"},
      {"bsrmm",
       "type=f32 index=i32 block=8 a=row b=column c=column align=16 n=64 rows=4096 row_length=16 reuse=high"},
      {"bsrsm",
       "type=f32 block=4 triangle=lower a=row x=column align=16 n=4 rows=256 levels=16 width=16 row_length=4 "
       "longest_row=4"}};
  for (const auto& [name, text] : problems) {
    const Operation& operation = tuner::family_named(tuner::built_in_catalog(), name).operation();
    const Problem problem = operation.parse_problem(text).value();
    const std::span types = types_of(operation);
    const std::int64_t drawn = random_.below(std::ssize(types));
    for (const ElementType& type : types) {
      const Space space(of_type(problem, type), target_);
      for (const Config& config : one_of_each_algorithm(space, random_))
        if (draws_ || type.position() == drawn || operation.to_text(config).contains("matrix=1"))
          add(space.kernels(config));
    }
  }
  const std::vector<cache::Code> objects = compile_all();
  for (const char* kernel : {"sddmm_csr_i32_f16", "sddmm_csr_i32_bf16", "sddmm_csr_i32_f64", "bsrmm_f16",
                             "bsrmm_bf16", "bsrmm_f32", "bsrmm_f64", "bsrmm_c32", "bsrmm_c64"})
    EXPECT_EQ(std::ranges::any_of(objects,
                                  [&](const cache::Code& code) {
                                    return code.entry.starts_with(kernel) && code.entry.contains("_matrix");
                                  }),
              target_.name == "gfx90a" || target_.name == "gfx942")
        << kernel;
  RecordProperty("kernels", std::to_string(wanted_.size()));
}

TEST_P(AmdTarget, UsersKernelsAndTheTunersProbesCompile) {
  for (const std::string& file : {example("transpose.json"), example("stencil.json"),
                                  std::string(KILN_TESTS_DIR "/runtime/user/ordinary.json")}) {
    const Space space(user::KernelOperation::load(file).standard_grid().back(), target_);
    add(space.kernels(space.default_config()));
  }
  add({tuner::probe_source("read", "Read")});
  for (const cache::Code& code : compile_all()) EXPECT_EQ(code.resources.scratch_bytes, 0) << code.entry;
}

struct CacheControls {
  /// Of a load that passes the compute unit's own caches.
  std::string load;
  std::string acquire;
  /// Lets earlier stores reach the cache that all units share.
  std::string release;
};

CacheControls controls_of(const std::string& target) {
  if (target == "gfx942") return {"sc1", "buffer_inv sc1", "buffer_wbl2 sc1"};
  if (target == "gfx1201") return {"scope:SCOPE_DEV", "global_inv scope:SCOPE_DEV", "s_wait_storecnt 0x0"};
  if (target == "gfx1030") return {"glc dlc", "buffer_gl1_inv", "s_waitcnt_vscnt null, 0x0"};
  if (target == "gfx1100") return {"glc", "buffer_gl1_inv", "s_waitcnt_vscnt null, 0x0"};
  return {"glc", "buffer_wbinvl1_vol", "s_waitcnt vmcnt.0."};
}

class Disassembly {
 public:
  explicit Disassembly(const cache::Code& code) {
    write_file(beside_cache("code"), code.bytes);
    text_ = execute({"llvm-objdump-22", "--disassemble", "--no-show-raw-insn", beside_cache("code")}).out;
  }

  bool has(const std::string& pattern) const {
    return testing::Value(text_, testing::ContainsRegex(pattern));
  }

 private:
  std::string text_;
};

class AmdMachineCode : public AmdTarget {
 protected:
  void SetUp() override {
    if (execute({"sh", "-c", "command -v llvm-objdump-22"}).status != 0)
      GTEST_SKIP() << "no disassembler; scripts/test-amd gets one";
    AmdTarget::SetUp();
  }

  const CacheControls controls_ = controls_of(target_.name);
};

INSTANTIATE_TEST_SUITE_P(Each, AmdMachineCode, testing::ValuesIn(targets), name_of_target);

TEST_P(AmdMachineCode, OfDefaultsHasWideLoadsLaneExchangesAndWaitsThatPassTheCaches) {
  for (const tuner::WorkloadFamily* family : tuner::built_in_catalog()) {
    const Operation& operation = family->operation();
    for (Problem problem : operation.standard_grid()) {
      if (!draws_ && problem[place_of(operation, "align")] < 16) continue;
      // These pointers come from memory.
      if (operation.name() == "asum") problem.traits[place_of(operation, "vectors")] = 1;
      const Space space(problem, target_);
      add(space.kernels(space.default_config()));
      if (!draws_) break;
    }
  }
  for (const cache::Code& code : compile_all()) {
    SCOPED_TRACE(code.entry);
    const auto says = [&](const char* pattern) {
      return testing::Value(code.entry, testing::ContainsRegex(pattern));
    };
    EXPECT_EQ(code.resources.scratch_bytes, 0);
    if (says("^pack|_reset")) continue;
    const Disassembly machine_code(code);
    EXPECT_TRUE(says("_align[48]_") || machine_code.has("global_load_(dwordx4|b128)"));
    EXPECT_TRUE(says("_lanes(1|.*x1)_") || machine_code.has("_dpp |ds_swizzle"));
    EXPECT_EQ(machine_code.has("(global|flat)_load[^/]* " + controls_.load),
              says("^bsrsm|threads256_lanes256_width"));
    EXPECT_FALSE(target_.wave_size == 64 && machine_code.has("s_cmp_.._u32 vcc_lo"))
        << "a vote of half a wave";
    // One that may be of LDS delays the loads that are. bsrsm chooses between the two as it runs.
    EXPECT_TRUE(says("^bsrsm") || !machine_code.has("flat_load"));
  }
}

TEST_P(AmdMachineCode, OfAUsersVoteHearsAWaveOf64) {
  if (target_.wave_size != 64) GTEST_SKIP() << "its waves are of 32";
  const Space space(
      user::KernelOperation::load(write_scale("{}", "y[i] = __all(x[i] > 0);")).standard_grid().back(),
      target_);
  add(space.kernels(space.default_config()));
  EXPECT_TRUE(Disassembly(compile_all().at(0)).has("s_cmp_.._u64 vcc, exec"));
}

TEST_P(AmdMachineCode, OfAcquireAndReleaseControlsTheCaches) {
  add({with_embedded_headers("flags", R"(#include "common/platform.hip"
    extern "C" __global__ void flags(int* p) {
      p[1] = kiln::load_acquire(p + threadIdx.x);
      kiln::store_release(p + 2, 1);
    })")});
  const Disassembly machine_code(compile_all().at(0));
  const std::string in_order = fmt::format("global_load[^/]* {}.*{}.*global_store.*{}.*global_store",
                                           controls_.load, controls_.acquire, controls_.release);
  EXPECT_TRUE(machine_code.has(in_order)) << in_order;
}

TEST_P(AmdMachineCode, OfTheMatrixTileIsMfma) {
  if (!target_.has_matrix_tile()) GTEST_SKIP() << "it has none";
  for (const std::string type : {"bf16", "f16", "f64"})
    add({tuner::probe_source(type, "MatrixArithmetic<" + type + ">")});
  const std::vector<cache::Code> objects = compile_all();
  EXPECT_TRUE(Disassembly(objects.at(0)).has("v_mfma_f32_16x16x16_?bf16"));
  // That of gfx90a would lose subnormal numbers.
  EXPECT_TRUE(Disassembly(objects.at(1))
                  .has(target_.name == "gfx90a" ? "v_mfma_f32_16x16x4f32" : "v_mfma_f32_16x16x16_f16"));
  EXPECT_TRUE(Disassembly(objects.at(2)).has("v_mfma_f64_16x16x4"));
}

}  // namespace
}  // namespace kiln::test
