#include "runtime/ops/reduce_tiling.hpp"

#include <fmt/format.h>

namespace kiln::ops::reduce {
namespace {

/// Of a lane. More would spill or starve the GPU of threads.
constexpr int most_bytes_in_flight = 256;
/// With about this much in flight in each lane, a full GPU keeps its memory busy.
constexpr int usual_bytes_in_flight = 64;
/// One lane should not take longer over a vector than this many loads.
constexpr std::int64_t most_rounds = 256;

const ElementType& type_of(const Problem& problem) { return element_type_at(problem[trait::type]); }

int widest(const Problem& problem) {
  const std::int64_t aligned = problem[trait::align] / type_of(problem).bytes;
  return static_cast<int>(std::clamp<std::int64_t>(aligned, 1, problem[trait::n]));
}

/// What one access to each operand takes in registers.
int access_bytes(Reduction reduction, const Problem& problem, int width) {
  return std::max(width * type_of(problem).bytes, 4) * (has_y(reduction) ? 2 : 1);
}

std::string policy_of(Reduction reduction, const Problem& problem) {
  const char* type = type_of(problem).name;
  if (has_y(reduction)) return fmt::format("Dot<{}, {}>", type, problem[trait::sums] == 0 ? type : "f64");
  if (gives_index(reduction)) return fmt::format("Extreme<{}, {}>", type, reduction == Reduction::iamax);
  return fmt::format("{}<{}>", reduction == Reduction::asum ? "Asum" : "Nrm2", type);
}

}  // namespace

std::vector<Tunable> tunables() {
  return {{"threads", {64, 128, 256, 512, 1024}},
          {"lanes", {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024}},
          {"width", {1, 2, 4, 8}},
          {"unroll", {1, 2, 4, 8}},
          {"vectors", {1, 2, 4, 8}},
          {"grid", {0, 1, 2, 4, 8, 16, 32, 64}, false}};
}

bool is_legal(Reduction reduction, const Problem& problem, const Knobs& knobs,
              const Architecture& architecture) {
  const std::int64_t n = problem[trait::n];
  if ((knobs.lanes > architecture.wave_size && knobs.lanes != knobs.threads) || knobs.width > widest(problem))
    return false;
  if (knobs.grid != 0 && (!knobs.can_split() || knobs.span() >= n)) return false;
  // The rest would be right but slow. Without them, a neighbouring problem's winner is a safe guess.
  const int in_flight = knobs.vectors * knobs.unroll * access_bytes(reduction, problem, knobs.width);
  const int half_of_the_registers = architecture.registers_among(knobs.threads) * 4 / 2;
  if (in_flight > std::min(most_bytes_in_flight, half_of_the_registers) || 2 * knobs.width < widest(problem))
    return false;
  if (knobs.span() > n || (knobs.grid == 0 && n > most_rounds * knobs.span())) return false;
  return knobs.vectors == 1 || (knobs.lanes <= architecture.wave_size && knobs.span() * 2 >= n &&
                                knobs.vectors <= problem[trait::batch]);
}

Knobs default_knobs(Reduction reduction, const Problem& problem, const Architecture& architecture) {
  Knobs knobs{.width = widest(problem)};
  const std::int64_t accesses = problem[trait::n] / knobs.width;
  const std::int64_t batch = problem[trait::batch];
  const int bytes = access_bytes(reduction, problem, knobs.width);
  const int depth = std::max(usual_bytes_in_flight / bytes, 2);
  // Shuffles cost more than loads, most of all with an index. So a team is small, but reads whole sectors and
  // keeps the GPU full.
  const int deepest =
      std::min(gives_index(reduction) || accesses > 4 * architecture.wave_size ? 2 * depth : depth, 8);
  const int sector_lanes = 32 / (knobs.width * type_of(problem).bytes);
  std::int64_t lanes = std::max(accesses / deepest, accesses > 4 ? sector_lanes : accesses * knobs.width / 8);
  lanes =
      std::max(std::min<std::int64_t>(lanes, architecture.wave_size), architecture.busy_threads() / batch);
  const bool is_long = accesses > 16 * architecture.wave_size;
  knobs.lanes = static_cast<int>(std::clamp<std::int64_t>(is_long ? knobs.threads : lanes, 1,
                                                          std::min<std::int64_t>(accesses, knobs.threads)));
  if (knobs.lanes > architecture.wave_size) knobs.threads = knobs.lanes;
  const bool is_small = accesses * bytes * batch <= architecture.cache_bytes();
  knobs.unroll = static_cast<int>(std::min<std::int64_t>(accesses / knobs.lanes, deepest));
  // A short call is spread over the GPU rather than unrolled.
  if (is_long && is_small)
    knobs.unroll = static_cast<int>(
        std::clamp<std::int64_t>(accesses * batch * 4 / architecture.busy_threads(), 2, knobs.unroll));
  // Each thread block draws a ticket from one counter, which a call of a few microseconds can ill afford.
  if (knobs.can_split() && knobs.span() < problem[trait::n]) knobs.grid = is_small ? 2 : 8;
  if (knobs.lanes <= architecture.wave_size && knobs.span() == problem[trait::n] &&
      batch * knobs.lanes > 8 * architecture.busy_threads())
    knobs.vectors = std::clamp(depth / knobs.unroll, 1, 8);
  return knobs;
}

KernelSource kernel_for(Reduction reduction, const Problem& problem, const Knobs& knobs) {
  const bool is_contiguous = problem[trait::elements] == 0;
  const bool by_pointers = problem[trait::vectors] != 0;
  // Conjugation is an argument, so both dots share their code.
  const std::string& name = operation(has_y(reduction) ? Reduction::dot : reduction).name();
  return instantiate(
      "reduce/reduce.hip",
      fmt::format("{}_{}{}{}{}_threads{}_lanes{}_width{}_unroll{}_vectors{}", name, type_of(problem).name,
                  problem[trait::sums] == 0 ? "" : "_in_f64", is_contiguous ? "" : "_spaced",
                  by_pointers ? "_by_pointers" : "", knobs.threads, knobs.lanes, knobs.width, knobs.unroll,
                  knobs.vectors),
      fmt::format(
          "reduce_kernels::Reduce<reduce_kernels::Team<reduce_kernels::{}, {}, {}, {}, {}, {}, {}>, {}>",
          policy_of(reduction, problem), knobs.lanes, knobs.width, knobs.unroll, knobs.vectors, is_contiguous,
          by_pointers, knobs.threads));
}

}  // namespace kiln::ops::reduce
