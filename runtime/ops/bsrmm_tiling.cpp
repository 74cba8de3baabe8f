#include "runtime/ops/bsrmm_tiling.hpp"

#include <fmt/format.h>

namespace kiln::ops::bsrmm {
namespace {

constexpr int matrix_k_lanes = 4;
constexpr int widest_access = 16;
constexpr int bank_row_bytes = 128;
/// What every GPU gives a kernel without being asked.
constexpr int most_shared_bytes = 48 << 10;
constexpr int most_sum_registers = 128;
/// For sums and operands, which leaves room for addresses.
constexpr int most_registers = 192;

int divide_up(int size, int part) { return (size - 1) / part + 1; }
int round_up(int size, int multiple) { return divide_up(size, multiple) * multiple; }

int largest_divisor(int size, int limit) {
  while (size % limit != 0) --limit;
  return limit;
}

}  // namespace

std::vector<Tunable> tunables() {
  return {{"matrix", {0, 1}},
          {"stages", {0, 2, 3, 4}},
          {"threads", {32, 64, 128, 256, 512}},
          {"rows", {1, 2, 4, 8}},
          {"columns", {1, 2, 4, 8, 16}},
          {"column_lanes", {1, 2, 4, 8, 16, 32}},
          {"column_teams", {1, 2, 4, 8}},
          {"split", {1, 2, 4, 8, 16, 32}},
          {"vector", {1, 2, 4, 8}},
          {"unroll", {1, 2, 4, 8}},
          {"rows_first", {0, 1}},
          {"apart", {0, 1}}};
}

Knobs Knobs::of(const Config& config) {
  return {config[0], config[1], config[2], config[3], config[4],  config[5],
          config[6], config[7], config[8], config[9], config[10], config[11]};
}

Config Knobs::config() const {
  return {matrix,       stages, threads, rows,   columns,    column_lanes,
          column_teams, split,  vector,  unroll, rows_first, apart};
}

Tiling::Tiling(const Problem& problem, const Knobs& knobs, int wave_size)
    : problem_(problem),
      type_(element_type_at(problem[trait::type])),
      knobs_(knobs),
      wave_size_(wave_size),
      dim_(static_cast<int>(problem[trait::block])),
      k_lanes_(knobs.matrix != 0 ? matrix_k_lanes : knobs.split),
      column_lanes_(knobs.matrix != 0 ? wave_size / matrix_k_lanes : knobs.column_lanes),
      row_lanes_(std::max(wave_size / (k_lanes_ * column_lanes_), 1)),
      row_teams_(is_staged() ? std::max(knobs.threads / wave_size / knobs.column_teams, 1) : 1),
      depth_(is_staged() ? knobs.vector : largest_divisor(dim_, knobs.vector)) {
  if (knobs.matrix != 0) {
    row_lanes_ = column_lanes_ / (type_.is_complex ? 2 : 1);
  } else if (!is_staged()) {
    row_lanes_ = std::min(
        row_lanes_, static_cast<int>(std::bit_ceil(static_cast<unsigned>(divide_up(dim_, knobs.rows)))));
  }
  strips_per_row_ = divide_up(dim_, row_lanes_ * row_teams_ * knobs.rows);
  lane_rows_ = divide_up(dim_, row_lanes_ * row_teams_ * strips_per_row_);
}

int Tiling::registers() const {
  const int matrix_sum_bytes = wave_size_ / (matrix_k_lanes * matrix_k_lanes) * (type_.is_16_bit() ? 4 : 8);
  const int sums =
      lane_rows_ * knobs_.columns * (knobs_.matrix != 0 ? matrix_sum_bytes : type_.compute().bytes) / 4;
  const int operands =
      (is_staged() ? 1 : knobs_.unroll) * depth_ * (lane_rows_ + knobs_.columns) * type_.bytes / 4;
  return sums > most_sum_registers ? most_registers + 1 : sums + operands;
}

Tiling::Panel Tiling::panel(bool along_k, int lines) const {
  int pitch = 0;
  if (along_k) {
    // An odd multiple of what a line's lanes read at once.
    const int read = std::max(k_lanes_ * depth_ * type_.bytes, widest_access);
    pitch = read * (divide_up(round_length() * type_.bytes, read) | (read < bank_row_bytes ? 1 : 0));
  } else {
    pitch = round_up(depth_ * lines * type_.bytes, bank_row_bytes) +
            std::max(bank_row_bytes / k_lanes_ % bank_row_bytes, k_lanes_ > 1 ? widest_access : 0);
  }
  return {pitch / type_.bytes, pitch * (along_k ? lines : round_length() / depth_)};
}

Tiling::Panel Tiling::a_panel() const {
  return panel(problem_[trait::a] == kiln_order_row, lane_rows_ * row_lanes_ * row_teams_);
}

Tiling::Panel Tiling::b_panel() const {
  return panel(problem_[trait::b] == kiln_order_column, columns_per_block());
}

bool Tiling::is_legal() const {
  if (knobs_.threads < wave_size_ || k_lanes_ * column_lanes_ > wave_size_ || teams() < knobs_.column_teams)
    return false;
  if (knobs_.matrix != 0 && (knobs_.split > 1 || knobs_.column_lanes > 1 || knobs_.columns < 2)) return false;
  if (knobs_.matrix != 0 && type_.is_16_bit() && depth_ % 4 != 0) return false;
  if (knobs_.apart != 0 &&
      (knobs_.column_lanes == 1 || team_lanes() == wave_size_ || problem_[trait::b] == kiln_order_row))
    return false;
  // A smaller value would name the same kernel.
  if (2 * lane_rows_ <= knobs_.rows || 2 * depth_ <= knobs_.vector) return false;
  if (registers() > most_registers / std::max(knobs_.threads / 256, 1)) return false;
  return suits_columns() && (is_staged() ? suits_staged() : suits_direct());
}

bool Tiling::suits_columns() const {
  const auto n = static_cast<int>(problem_[trait::n]);
  if (rows_first() && columns_per_block() >= n) return false;
  if (knobs_.matrix != 0) return columns_per_block() <= std::max(n, 2 * column_lanes_);
  // With many columns, a lane that does not reuse what it loads is bound to lose.
  const int least_reuse = type_.bytes == 16 ? 2 : 4;
  if (n >= 16 && (knobs_.rows < std::min(dim_, least_reuse) || knobs_.split > 8)) return false;
  return columns_per_block() <= n && knobs_.columns >= std::min(n, least_reuse);
}

bool Tiling::suits_direct() const {
  if (knobs_.threads < 64 || (knobs_.matrix == 0 && knobs_.threads != 128 && knobs_.threads != 256))
    return false;
  if (knobs_.column_teams > 4 || depth_ * type_.bytes > 40) return false;
  if (knobs_.unroll > 1 && knobs_.unroll * depth_ * (lane_rows_ + knobs_.columns) * type_.bytes > 320)
    return false;
  const bool is_shortest_round = knobs_.unroll == 1 && knobs_.split == 1;
  return is_shortest_round || round_length() <= problem_[trait::row_length] * dim_ ||
         problem_[trait::row_length] == row_length_buckets.last;
}

bool Tiling::suits_staged() const {
  const int piece_bytes = depth_ * type_.bytes;
  if (piece_bytes > widest_access || piece_bytes < widest_access / (knobs_.matrix != 0 ? 2 : 1)) return false;
  if (knobs_.threads > 256 || dim_ < 4 || round_length() < 8 || round_length() > 128) return false;
  if ((knobs_.matrix == 0 || row_teams_ > 1) && row_lanes_ * row_teams_ > dim_) return false;
  if (strips_per_row_ > 1 && lane_rows_ * row_lanes_ * row_teams_ < 16) return false;
  const int stage_bytes = a_panel().bytes + b_panel().bytes;
  // More copies than this for each thread, or more products in a round, take long to compile and gain
  // nothing.
  const int copies =
      stage_bytes / knobs_.threads / static_cast<int>(std::max<std::int64_t>(problem_[trait::align], 4));
  const int products = knobs_.unroll * depth_ * lane_rows_ * knobs_.columns / (knobs_.matrix != 0 ? 2 : 1);
  return copies <= 24 && products <= 1024 && knobs_.stages * stage_bytes <= most_shared_bytes;
}

KernelSource Tiling::source() const {
  const auto by_rows = [&](std::size_t operand) { return problem_[operand] == kiln_order_row; };
  const auto letter = [&](std::size_t operand) { return by_rows(operand) ? 'r' : 'c'; };
  const int index_bits = problem_[trait::index] == 0 ? 32 : 64;
  const std::string matrices =
      fmt::format("bsrmm_kernels::Operands<{}, u{}, {}, {}, {}, {}, {}>", type_.name, index_bits, dim_,
                  by_rows(trait::a), by_rows(trait::b), by_rows(trait::c), problem_[trait::align]);
  const std::string product =
      knobs_.matrix != 0
          ? fmt::format("MatrixProduct<{}, {}, {}>", matrices, lane_rows_, knobs_.columns)
          : fmt::format("LaneProduct<{}, {}, {}, {}, {}, {}, {}>", matrices, lane_rows_, knobs_.columns,
                        row_lanes_, column_lanes_, k_lanes_, knobs_.apart != 0);
  const std::string entry = fmt::format(
      "bsrmm_{}_i{}_block{}_{}{}{}_align{}_{}_stages{}_threads{}_tile{}x{}x{}_lanes{}x{}x{}_teams{}_unroll{}{"
      "}",
      type_.name, index_bits, dim_, letter(trait::a), letter(trait::b), letter(trait::c),
      problem_[trait::align], knobs_.matrix != 0 ? "matrix" : "scalar", knobs_.stages, knobs_.threads,
      lane_rows_, knobs_.columns, depth_, row_lanes_, column_lanes_, k_lanes_, knobs_.column_teams,
      knobs_.unroll, std::string(rows_first() ? "_rows_first" : "") + (knobs_.apart ? "_apart" : ""));
  const std::string common =
      fmt::format("{}, bsrmm_kernels::{}, bsrmm_kernels::Sweep<{}>, {}, {}, {}, {}", matrices, product,
                  rows_first(), knobs_.threads, knobs_.column_teams, depth_, knobs_.unroll);
  if (!is_staged())
    return instantiate("bsrmm/direct.hip", entry, fmt::format("bsrmm_kernels::Direct<{}>", common));
  return instantiate("bsrmm/staged.hip", entry,
                     fmt::format("bsrmm_kernels::Staged<{}, {}, {}, {}>", common, knobs_.stages,
                                 a_panel().pitch, b_panel().pitch));
}

Knobs default_knobs(const Problem& problem, const Architecture& architecture) {
  const ElementType& type = element_type_at(problem[trait::type]);
  const auto dim = static_cast<int>(problem[trait::block]);
  const auto n = static_cast<int>(problem[trait::n]);
  Knobs knobs;
  knobs.rows = std::min(4, static_cast<int>(std::bit_ceil(static_cast<unsigned>(dim))));
  knobs.columns = std::min(n, type.bytes == 16 ? 2 : 4);
  if (!Tiling(problem, knobs, architecture.wave_size).is_legal()) knobs.rows /= 2;
  return knobs;
}

}  // namespace kiln::ops::bsrmm
