#include <algorithm>

#include "runtime/user/kernel_operation.hpp"
#include "tests/support/targets.hpp"
#include "tests/support/user_kernel.hpp"

namespace kiln::test {
namespace {

constexpr const char* ordinary = KILN_TESTS_DIR "/runtime/user/ordinary.json";

class OrdinaryHip : public EachWave {};
KILN_FOR_EACH_WAVE(OrdinaryHip);

TEST_P(OrdinaryHip, ComputesWhatHipDefines) {
  const int wave = GetParam();
  const Handle handle;
  Buffer<int> rows(handle, std::vector<int>(1280));
  Buffer<std::uint64_t> counters(handle, {0, 0, 0, 0});
  Buffer<float> sum(handle, std::vector<float>{0});
  Kernel(ordinary).launch(handle, rows, counters, sum, 200, 3000.5F, 7);

  const std::vector<int> all = rows.download(handle);
  for (int t = 0; t < 2 * wave; ++t) {
    EXPECT_THAT(std::vector(all.begin() + 10L * t, all.begin() + 10L * (t + 1)),
                ElementsAre(2 * wave - 1 - t, t / wave * wave + 3, t % 8 < 6 ? t + 2 : t,
                            t % wave > 0 ? t - 1 : t, t ^ 5, wave / 4 + 100 + (t < wave ? 1000 : 0),
                            13 + std::min(t, 1) + (t % 2 == 0 ? 6 : 10), t / 4 * 16 + 6, 3207, 1))
        << "thread " << t;
  }
  EXPECT_THAT(counters.download(handle), ElementsAre(4 * wave, 2 * wave - 1, 9, 255));
  EXPECT_THAT(sum.download(handle), ElementsAre(wave));
}

class UserTarget : public EachTarget {
 protected:
  cache::Code compile(const std::string& file) const {
    const Operation& operation = user::KernelOperation::load(file);
    const Problem problem = operation.standard_grid().back();
    return EachTarget::compile(
        operation.kernels(problem, target_, operation.default_config(problem, target_)).front());
  }
};
INSTANTIATE_TEST_SUITE_P(Each, UserTarget, testing::Values("gfx90a", "sm_90", "emu32"), name_of_target);

TEST_P(UserTarget, CompilesOrdinaryHipAndTheExamplesWithoutScratch) {
  for (const std::string& file : {
           std::string(ordinary),
           example("transpose.json"),
           example("stencil.json"),
           write_scale(R"({"types": {"T": ["c64"]}})"),
       })
    EXPECT_EQ(compile(file).resources.scratch_bytes, 0) << file;
}

TEST_P(UserTarget, ACompileErrorShowsTheUsersFileAndLine) {
  EXPECT_THAT(error_of([&] { compile(write_scale("{}", "y[i] = misspelt;")); }),
              AllOf(testing::ContainsRegex("scale.hip[:(]5[:)]"), HasSubstr("misspelt")));
  write_file(beside_cache("parts/inner.h"), "\n\nbroken here;\n");
  EXPECT_THAT(error_of([&] { compile(write_scale("{}", "#include \"parts/inner.h\"")); }),
              testing::ContainsRegex("parts/inner.h[:(]3[:)]"));
  EXPECT_THAT(error_of([&] { compile(write_scale("{}", "#include \"absent.h\"")); }),
              AllOf(testing::ContainsRegex("scale.hip[:(]5[:)]"), HasSubstr("absent.h")));
  EXPECT_THAT(error_of([&] { compile(write_scale(R"({"entry": "scal"})")); }),
              HasSubstr("that the JSON file declares"));
}

TEST_P(UserTarget, ADeclarationMustSuitTheKernelAndTheSourceMustLeaveTunablesAlone) {
  const auto error = [&](const std::string& source, const char* changes = "{}") {
    const std::string file = write_scale(changes);
    write_file(beside_cache("scale.hip"), source);
    return error_of([&] { compile(file); });
  };
  const auto kernel = [](const char* parameters) {
    return fmt::format("__global__ void scale({}) {{}}\n", parameters);
  };
  EXPECT_EQ(error(kernel("double2* y, T* x, const T factor, size_t n")), "no error");
  EXPECT_THAT(error(kernel("T* y, T* x, int n, T factor")),
              HasSubstr("argument 3, factor, is declared as a scalar of f64"));
  EXPECT_THAT(error(kernel("T* y, T* x, T factor, short n")),
              HasSubstr("argument 4, n, is declared as a scalar of i32"));
  EXPECT_THAT(error(kernel("T* y, long* x, T factor, int n")),
              HasSubstr("argument 2, x, is declared as an array of f64"));
  EXPECT_THAT(error(kernel("T* y, T* x, T factor")), HasSubstr("4 arguments are declared"));

  const std::string usual = kernel("T* y, T* x, T factor, int n");
  EXPECT_THAT(error("#define THREADS 32\n" + usual), HasSubstr("the source defines THREADS itself"));
  EXPECT_EQ(
      error(
          "#ifndef THREADS\n#define THREADS 32\n#endif\n#if THREADS != 64\n#error\n#endif\ntemplate <int N>" +
              usual,
          R"({"entry": "scale<THREADS>"})"),
      "no error");
  EXPECT_EQ(error("template <int THREADS> struct Helper {};\nusing Mine = Helper<THREADS>;\n" + usual),
            "no error");
  EXPECT_THAT(error("template <int THREADS> struct Helper {};\n#if THREADS\n#endif\n" + usual),
              HasSubstr("cannot be a macro for #if"));
}

TEST(Kernel, AWrongArgumentIsNamedWithWhatItIsAndShouldBe) {
  const Kernel scale(write_scale(R"({"sizes": {"n": {"multiple_of": 2}}})"));
  const Handle handle;
  const Buffer<float> x(handle, {1, 2});
  const Buffer<double> doubles(handle, {1, 2});
  Buffer<int> integers(handle, {1, 2});
  Buffer<float> y(handle, {7, 7});
  const auto error = [&](auto&&... arguments) {
    return error_of([&] { scale.launch(handle, arguments...); });
  };
  EXPECT_THAT(error(y, x, 2), HasSubstr("scale takes 4 arguments (y, x, factor, n), but got 3"));
  EXPECT_THAT(error(y, doubles, 2, 2),
              HasSubstr("argument 2, x, is a const array of f64, but must be an array of f32"));
  EXPECT_THAT(error(integers, x, 2, 2),
              HasSubstr("argument 1, y, is an array of i32, but must be an array of f32 or f64"));
  EXPECT_THAT(error(x, x, 2, 2),
              HasSubstr("y, is a const array of f32, but must be an array of f32 that can be written"));
  EXPECT_THAT(error(y, 1.5F, 2, 2), HasSubstr("x, is a scalar of f32, but must be an array"));
  EXPECT_THAT(error(y, x, x, 2), HasSubstr("factor, is a const array of f32, but must be a scalar of f32"));
  EXPECT_THAT(error(y, x, std::complex(1.0F, 1.0F), 2), HasSubstr("factor, is a scalar of c32"));
  EXPECT_THAT(error(y, x, 2, 2.0),
              HasSubstr("argument 4, n, is a scalar of f64, but must be a scalar of i32"));
  EXPECT_THAT(error(y, x, 2, -2),
              AllOf(HasSubstr("invalid_size"), HasSubstr("n, is -2, but must be from 0 to 2147483647")));
  EXPECT_THAT(error(y, x, 2, SIZE_MAX), HasSubstr("n, is 18446744073709551615"));
  EXPECT_THAT(error(y, x, 2, 1), HasSubstr("n, is 1, but must be a multiple of 2"));
  EXPECT_THAT(error(y, x, 2, 4),
              HasSubstr("y, is a buffer of 2 elements, but must be an array of n = 4 elements"));
  EXPECT_THAT(error(y, static_cast<const float*>(nullptr), 2, 2),
              AllOf(HasSubstr("invalid_pointer"), HasSubstr("x, is null")));
  EXPECT_EQ(handle.compile_count(), 0);
  EXPECT_EQ(error(static_cast<float*>(nullptr), x, 2, 0), "no error");
  EXPECT_THAT(y.download(handle), ElementsAre(7, 7));
  EXPECT_EQ(error(y.data(), x.data(), 2.5, x.size()), "no error");
  EXPECT_THAT(y.download(handle), ElementsAre(2.5, 5));
}

TEST(Kernel, ACallLikeTheLastTakesItsOwnArgumentsAndIsStillChecked) {
  const Handle handle;
  const Kernel scale(write_scale());
  const Buffer<float> x(handle, {1, 2, 3});
  Buffer<float> y(handle, {0, 0, 0});
  Buffer<float> z(handle, {0, 0, 0});
  scale.launch(handle, y.data(), x.data(), 2.0F, 2);
  scale.launch(handle, z.data(), x.data(), 3.0F, 2);
  EXPECT_THAT(y.download(handle), ElementsAre(2, 4, 0));
  EXPECT_THAT(z.download(handle), ElementsAre(3, 6, 0));
  EXPECT_THAT(error_of([&] { scale.launch(handle, static_cast<float*>(nullptr), x.data(), 3.0F, 2); }),
              HasSubstr("null"));

  // Another size, and then factors that have to be converted.
  scale.launch(handle, y.data(), x.data(), 3.0F, 3);
  EXPECT_THAT(y.download(handle), ElementsAre(3, 6, 9));
  for (const double factor : {4, 5}) scale.launch(handle, y, x, factor, 3);
  EXPECT_THAT(y.download(handle), ElementsAre(5, 10, 15));
  Buffer<float> shorter(handle, 2);
  EXPECT_THAT(error_of([&] { scale.launch(handle, shorter, x, 5.0, 3); }), HasSubstr("2 elements"));

  Kernel(write_scale("{}", "y[i] = factor + x[i];")).launch(handle, y, x, 5.0, 3);
  EXPECT_THAT(y.download(handle), ElementsAre(6, 7, 8));
}

TEST(Kernel, AGridThatCannotBeLaunchedNamesItsExpression) {
  const Handle handle;
  Buffer<float> y(handle, {1, 2});
  for (const auto& [changes, cause] :
       {std::pair{R"json({"grid": "n / (n - 2)"})json", "grid: 'n / (n - 2)' divides by zero"},
        {R"({"grid": [1, "n * 40000"]})", "'n * 40000' is 80000 for n=2"},
        {R"({"shared_bytes": "n * 1000000"})", "shared memory must be from 0"}})
    EXPECT_THAT(error_of([&] { Kernel(write_scale(changes)).launch(handle, y, y, 1, 2); }), HasSubstr(cause));
}

TEST(Kernel, ScalarsOfEveryWidthAndDynamicSharedMemoryArrive) {
  write_file(beside_cache("mixed.hip"), R"(
    __global__ void mixed(signed char a, kiln::c64 b, kiln::f16 c, kiln::c32 d, double* out, short e) {
      double* staged = kiln::dynamic_shared<double>();
      staged[1] = a + b.imaginary + kiln::as<float>(c) + d.real + e;
      *out = staged[1];
    })");
  write_file(beside_cache("mixed.json"),
             R"({"source": "mixed.hip", "entry": "mixed", "block": 1, "grid": 1, "shared_bytes": 16,
    "arguments": [{"name": "a", "type": "i8", "fill": 1}, {"name": "b", "type": "c64"}, {"name": "c", "type": "f16"},
                  {"name": "d", "type": "c32"}, {"name": "out", "type": "f64", "length": 1, "direction": "out"},
                  {"name": "e", "type": "i16", "fill": 1}]})");
  const Handle handle;
  Buffer<double> out(handle, 1);
  const Kernel mixed(beside_cache("mixed.json"));
  mixed.launch(handle, -1, std::complex(9.0, 20.0), 0.5, 300, out, 4000);
  EXPECT_THAT(out.download(handle), ElementsAre(4319.5));
  EXPECT_THAT(error_of([&] { mixed.launch(handle, 128, 0, 0, 0, out, 0); }),
              HasSubstr("a, is 128, but must be from -128 to 127"));
  EXPECT_EQ(kiln_json({"tune", beside_cache("mixed.json")}).at("tuned").size(), 1U)
      << "it has no size and no tunable";
}

TEST(Kernel, OneCodeObjectServesEverySizeAndFirstUseTunesIt) {
  const Kernel scale(write_scale("{}", "y[i] += factor * x[i];"));
  const Handle handle;
  for (const int n : {1, 100, 5000}) {
    Buffer<float> y(handle, std::vector<float>(static_cast<std::size_t>(n), 1));
    scale.launch(handle, y, y, 2, n);
    EXPECT_THAT(y.download(handle), testing::Each(3));
  }
  EXPECT_EQ(handle.compile_count(), 1);

  const ScopedVariable first_use("KILN_TUNE", "first-use");
  const Handle tuning;
  Buffer<double> y(tuning, {1, 2});
  Kernel(write_scale()).launch(tuning, y, y, 3, 2);
  EXPECT_THAT(y.download(tuning), ElementsAre(3, 6));
  EXPECT_THAT(tuning.last_choice().value(),
              testing::FieldsAre("user.scale", "type=f64 n=2", testing::_, "tuned"));
}

TEST(Examples, OwnKernelsRun) {
  EXPECT_EQ(execute({program("example-transpose-cpp"), example("transpose.json")}).out, "1\n4\n2\n5\n3\n6\n");
  EXPECT_EQ(execute({program("example-stencil-cpp"), example("stencil.json")}).out, "2\n10\n2\n11\n28\n11\n");
}

}  // namespace
}  // namespace kiln::test
