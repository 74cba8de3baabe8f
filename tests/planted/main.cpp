// The kiln command with one operation, whose variants are flawed on purpose. It also shows that an operation
// with two launches and a workspace needs nothing of the engine or the tuner but their interfaces.
#include <csignal>

#include "runtime/api/boundary.hpp"
#include "tests/planted/flaws.hpp"
#include "tuner/cli/commands.hpp"

namespace kiln::test {
namespace {

constexpr Buckets sizes{1 << 10, 1 << 20, 1};
constexpr int threads = 64;

struct Arguments {
  float* x;
  float* y;
  int n;
};

/// y = 2 x. The flawed ones are the fastest, so each would win if it went unnoticed.
constexpr const char* source = R"(
#include "common/platform.hip"
struct Arguments { float* x; float* y; int n; };

__device__ float read_slowly(const volatile float* x, long long times) {
  float value = 0;
  for (long long i = 0; i < times; ++i) value = *x;
  return value;
}

extern "C" __global__ void planted(Arguments a) {
  static_assert(FLAW != does_not_compile, "planted");
  const int i = static_cast<int>(kiln::grid_thread());
  if (FLAW == writes_past_end && i == 0) a.y[a.n] = 0;
  if (i >= a.n || (FLAW == skips_element && i == 5)) return;
  if (FLAW == faults) *reinterpret_cast<volatile float*>(static_cast<unsigned long long>(a.n) * 4) = 0;
  if (FLAW == hangs) read_slowly(a.x, 1 << 29);
  const int reads = FLAW == slow_default ? 800 : FLAW == sound ? 200 : 1;
  a.y[i] = 2 * read_slowly(a.x + i, FLAW == slow_at_edge && a.n == 1025 ? 4000 : reads);
  if (FLAW == wrong_value || (FLAW == wrong_at_edge && a.n == 2048)) a.y[i] *= 1.001F;
  if (FLAW == changes_input) a.x[i] = a.x[i] + 1;
}
)";

constexpr const char* copy_source = R"(
#include "common/platform.hip"
struct Arguments { float* x; float* y; int n; };

extern "C" __global__ void copy(Arguments a) {
  if (kiln::grid_thread() < a.n) a.y[kiln::grid_thread()] = a.x[kiln::grid_thread()];
}
)";

class Planted final : public Operation {
 public:
  Planted() : Operation("planted", {{"n", 1}}, {{"flaw", {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10}}}) {}

  bool allows(const Problem& problem, const Architecture& /*architecture*/,
              const Config& config) const override {
    return problem[0] == 2048 || config[0] == slow_default || config[0] == sound;
  }
  Config default_config(const Problem& /*problem*/, const Architecture& /*architecture*/) const override {
    return {slow_default};
  }
  std::vector<KernelSource> kernels(const Problem& /*problem*/, const Architecture& /*architecture*/,
                                    const Config& config) const override {
    return {with_embedded_headers(
                "planted", fmt::format("{}\n#define FLAW {}\n{}", flaw_declaration, config[0], source)),
            with_embedded_headers("copy", copy_source)};
  }
  std::vector<Problem> standard_grid() const override {
    return {{this, {1 << 10}}, {this, {1 << 12}}, {this, {1 << 13}}, {this, {1 << 14}}};
  }
};

const Operation& planted() {
  static const Planted operation;
  return operation;
}

class PlantedWorkload final : public tuner::Workload {
 public:
  PlantedWorkload(const Handle& handle, int n) : Workload(handle), executor_(executor_of(handle.get())) {
    std::vector<float> x(static_cast<std::size_t>(n));
    reference_ = {element_types.data(), 1};
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] = static_cast<float>(i + 1);
      reference_.elements.push_back({i, 2.0 * x[i], 2.0 * x[i]});
    }
    arguments_ = {static_cast<float*>(const_cast<void*>(arrays_.add_input("x", std::as_bytes(std::span(x))))),
                  static_cast<float*>(arrays_.add_output("y", x.size() * sizeof(float))), n};
  }

  Problem problem() const override { return {&planted(), {sizes.of(arguments_.n)}}; }
  std::string label() const override { return fmt::format("n={}", arguments_.n); }
  tuner::Cost cost() const override { return {8.0 * arguments_.n, 1.0 * arguments_.n, element_types[0]}; }

  void call() override {
    // Stands for a kill from outside: whichever variant is running is not to blame.
    if (const auto order = environment_variable("PLANTED_KILL_ORDER");
        order && ++calls_ == 2 && std::filesystem::remove(*order))
      std::raise(SIGKILL);
    const Variant& variant = executor_.variant(problem(), [this] { return label(); });
    const auto [x, y, n] = arguments_;
    const LaunchShape shape{{static_cast<unsigned>((n + threads - 1) / threads)}, {threads}};
    auto* staged = static_cast<float*>(executor_.workspace(static_cast<std::size_t>(n) * sizeof(float)));
    executor_.launch(variant.kernels[1], shape, Arguments{x, staged, n});
    executor_.launch(variant.kernels[0], shape,
                     Arguments{variant.selection.config[0] == changes_input ? x : staged, y, n});
  }

 private:
  Executor& executor_;
  Arguments arguments_{};
  int calls_ = 0;
};

class PlantedFamily final : public tuner::WorkloadFamily {
 public:
  const Operation& operation() const override { return planted(); }
  std::vector<tuner::Flag> flags() const override { return {{"n", "1500", "The length"}}; }

  std::unique_ptr<tuner::Workload> create(const Handle& handle,
                                          const tuner::Request& request) const override {
    if (request.at("n") == environment_variable("PLANTED_TOO_LARGE")) std::raise(SIGKILL);
    return std::make_unique<PlantedWorkload>(handle, tuner::whole_number(request, "n", 1, sizes.last));
  }
  std::vector<Problem> problems_of(const tuner::Request& request) const override {
    return {{&planted(), {sizes.of(tuner::whole_number(request, "n", 1, sizes.last))}}};
  }
  tuner::Request look_alike(const Problem& problem, const Fields& sample) const override {
    return sample.empty() ? of_length(problem[0]) : sample;
  }
  std::vector<tuner::Request> edges(const Problem& problem,
                                    const tuner::Request& /*request*/) const override {
    return {of_length(problem[0] / 2 + 1), of_length(problem[0])};
  }

 private:
  static tuner::Request of_length(std::int64_t n) { return {{"n", std::to_string(n)}}; }
};

}  // namespace
}  // namespace kiln::test

int main(int argc, char** argv) {
  const kiln::test::PlantedFamily family;
  return kiln::cli::run_command_line(argc, argv, {&family});
}
