#include "runtime/ops/bsrsm_tiling.hpp"

#include <fmt/format.h>

#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrsm {
namespace {

constexpr int most_registers = 240;
constexpr int address_registers = 16;
/// The ticket lies in shared memory too.
constexpr int static_shared_bytes = 16;
constexpr const char* exchange_names[] = {"global", "both", "shared"};

}  // namespace

std::vector<Tunable> tunables() {
  return {{"tile", {1, 2, 3, 4, 5, 6, 8}},
          {"split", {1, 2, 4, 8, 16, 32, 64}},
          {"column_lanes", {1, 2, 4, 8, 16, 32}},
          {"columns", {1, 2, 4}},
          {"unroll", {1, 2, 3, 4}},
          {"threads", {64, 128, 256, 512, 768, 1024}},
          {"exchange", {0, 1, 2}},
          {"lead", {0, 1, 2}},
          {"back_off", {0, 32, 256}},
          {"resident", {4, 16, 64}, false}};
}

int Tiling::strips() const { return divide_up(dim(), knobs_.tile); }

int Tiling::registers() const {
  const int side = knobs_.tile;
  const int values =
      side * (side + 1) / 2 + side * knobs_.columns + knobs_.unroll * side * (side + knobs_.columns);
  return values * type().bytes / 4 + 3 * knobs_.unroll + address_registers;
}

std::int64_t Tiling::most_shared_bytes() const {
  if (exchange() == Exchange::global) return 0;
  if (exchange() == Exchange::both) return std::int64_t{waves()} * teams_per_wave() * slot_bytes();
  const std::int64_t rows = problem_[trait::rows];
  return rows == row_buckets.last ? INT32_MAX : (rows + rows / rows_per_padding) * strips() * slot_bytes();
}

bool Tiling::is_too_large() const {
  // Of the tiles that give as many strips, only the smallest is worth trying.
  if (knobs_.tile != divide_up(dim(), strips()) || (knobs_.tile == 1 && dim() > 1)) return true;
  if (teams_per_wave() == 0 || group_columns() > problem_[trait::n]) return true;
  if (knobs_.unroll > 1 && knobs_.split * (knobs_.unroll - 1) >= tiles_in_row()) return true;
  if (knobs_.split >= 2 * tiles_in_row()) return true;
  return registers() > std::min(most_registers, architecture_.registers_among(knobs_.threads) / 8 * 8);
}

bool Tiling::is_legal() const {
  // A single thread block has no use for this knob.
  if (exchange() == Exchange::shared && knobs_.resident != Knobs().resident) return false;
  return !is_too_large() && most_shared_bytes() + static_shared_bytes <= architecture_.shared_bytes();
}

std::vector<KernelSource> Tiling::kernels() const {
  const bool by_rows = problem_[trait::a] == kiln_order_row;
  const bool is_upper = problem_[trait::triangle] == kiln_fill_mode_upper;
  const char* way = exchange_names[knobs_.exchange];
  std::vector<KernelSource> kernels{instantiate(
      "bsrsm/solve.hip",
      fmt::format("bsrsm_{}_block{}_by_{}_{}_align{}_tile{}_split{}_columns{}x{}_unroll{}_threads{}_{}_lead{}"
                  "_back_off{}",
                  type().name, dim(), by_rows ? "row" : "column", is_upper ? "upper" : "lower",
                  problem_[trait::align], knobs_.tile, knobs_.split, knobs_.column_lanes, knobs_.columns,
                  knobs_.unroll, knobs_.threads, way, knobs_.lead, knobs_.back_off),
      fmt::format("bsrsm_kernels::Solve<bsrsm_kernels::Strip<bsrsm_kernels::Blocks<{}, {}, {}, {}, {}, {}>, "
                  "bsrsm_kernels::Exchange::{}, {}, {}, {}, {}, {}, {}>, {}>",
                  type().name, dim(), knobs_.tile, by_rows, is_upper, problem_[trait::align], way,
                  knobs_.split, knobs_.column_lanes, knobs_.columns, knobs_.unroll, knobs_.lead,
                  knobs_.back_off, knobs_.threads))};
  if (exchange() != Exchange::shared)
    kernels.push_back(instantiate("bsrsm/reset.hip", "bsrsm_reset", "bsrsm_kernels::Reset"));
  return kernels;
}

}  // namespace kiln::ops::bsrsm
