#include "runtime/ops/bsrmm_tiling.hpp"

#include <fmt/format.h>

#include "runtime/ops/transpose.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrmm {
namespace {

constexpr int matrix_k_lanes = 4;
constexpr int widest_access = 16;
constexpr int bank_row_bytes = 128;
constexpr int most_sum_registers = 128;
/// For sums and operands, which leaves room for addresses.
constexpr int most_registers = 224;

int largest_divisor(int size, int limit) {
  while (size % limit != 0) --limit;
  return limit;
}

}  // namespace

std::vector<Tunable> tunables() {
  return {{"matrix", {0, 1}},
          {"pack", {0, 1}},
          {"stages", {0, 2, 3, 4}},
          {"window", {0, 4, 8, 12, 16, 24}},
          {"strips", {1, 2, 4}},
          {"threads", {32, 64, 128, 256, 512, 1024}},
          {"rows", {1, 2, 4, 8}},
          {"columns", {1, 2, 4, 8, 16}},
          {"column_lanes", {1, 2, 4, 8, 16, 32}},
          {"column_teams", {1, 2, 4, 8}},
          {"split", {1, 2, 4, 8, 16, 32}},
          {"vector", {1, 2, 4, 8}},
          {"unroll", {1, 2, 4, 8}},
          {"rows_first", {0, 1}},
          {"apart", {0, 1}},
          {"prefetch", {0, 1, 2}}};
}

Knobs Knobs::of(const Config& config) {
  std::array<int, sizeof(Knobs) / sizeof(int)> values{};
  std::copy_n(config.begin(), values.size(), values.begin());
  return std::bit_cast<Knobs>(values);
}

Config Knobs::config() const {
  const auto values = std::bit_cast<std::array<int, sizeof(Knobs) / sizeof(int)>>(*this);
  return {values.begin(), values.end()};
}

bool Knobs::clash(const Problem& problem, const Architecture& architecture) const {
  const bool is_by_columns = problem[trait::b] == kiln_order_column && problem[trait::c] == kiln_order_column;
  if (pack != 0 && (!is_by_columns || problem[trait::n] < 4)) return true;
  if (matrix != 0 && (split > 1 || column_lanes > 1 || !architecture.has_matrix_tile())) return true;
  if (window != 0 ? matrix == 0 || stages == 0 || column_teams > 1 || problem[trait::fill] == 0
                  : strips > 1 || threads > 512)
    return true;
  if (prefetch != 0 && (stages != 0 || problem[trait::n] > 32)) return true;
  if (apart != 0 && (column_lanes == 1 || pack != 0 || stages != 0 || problem[trait::b] == kiln_order_row))
    return true;
  return split * column_lanes > architecture.wave_size ||
         (matrix == 0 &&
          (threads > 256 || std::int64_t{columns} * column_lanes * column_teams > problem[trait::n]));
}

Tiling::Tiling(const Problem& problem, const Knobs& knobs, const Architecture& architecture)
    : problem_(problem),
      type_(element_type_at(problem[trait::type])),
      knobs_(knobs),
      architecture_(architecture),
      dim_(static_cast<int>(problem[trait::block])),
      k_lanes_(knobs.matrix != 0 ? matrix_k_lanes : knobs.split),
      column_lanes_(knobs.matrix != 0 ? wave_size_ / matrix_k_lanes : knobs.column_lanes),
      row_lanes_(std::max(wave_size_ / (k_lanes_ * column_lanes_), 1)),
      row_teams_(is_staged() ? std::max(knobs.threads / wave_size_ / knobs.column_teams, 1) : 1),
      depth_(knobs.stages > 0 ? knobs.vector : largest_divisor(dim_, knobs.vector)) {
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
  const int sums = knobs_.strips * lane_rows_ * knobs_.columns *
                   (knobs_.matrix != 0 ? matrix_sum_bytes : type_.compute().bytes) / 4;
  const int of_a = is_windowed() ? knobs_.strips * knobs_.unroll * dim_ / k_lanes_
                                 : (is_staged() ? 1 : knobs_.unroll) * depth_;
  const int of_b = (knobs_.stages > 0 ? 1 : knobs_.unroll) * depth_;
  const int operands = (of_a * lane_rows_ + of_b * knobs_.columns) * type_.bytes / 4;
  return sums > most_sum_registers ? most_registers + 1 : sums + operands;
}

Tiling::Panel Tiling::panel(bool along_k, int lines, int length) const {
  int pitch = 0;
  if (along_k) {
    // An odd multiple of what a line's lanes read at once.
    const int read = std::max(k_lanes_ * depth_ * type_.bytes, widest_access);
    pitch = read * (divide_up(length * type_.bytes, read) | (read < bank_row_bytes ? 1 : 0));
  } else {
    pitch = round_up(depth_ * lines * type_.bytes, bank_row_bytes) +
            std::max(bank_row_bytes / k_lanes_ % bank_row_bytes, k_lanes_ > 1 ? widest_access : 0);
  }
  return {pitch / type_.bytes, pitch * (along_k ? lines : length / depth_)};
}

Tiling::Panel Tiling::a_panel() const {
  return panel(problem_[trait::a] == kiln_order_row, lane_rows_ * row_lanes_ * row_teams_, round_length());
}

Tiling::Panel Tiling::b_panel() const {
  return panel(!b_by_rows(), columns_per_block(), is_windowed() ? knobs_.window * dim_ : round_length());
}

int Tiling::b_alignment() const {
  return knobs_.pack != 0 ? Transposer::alignment : static_cast<int>(problem_[trait::align]);
}

int Tiling::shared_bytes() const {
  return knobs_.stages == 0 ? 0 : knobs_.stages * ((is_staged() ? a_panel().bytes : 0) + b_panel().bytes);
}

bool Tiling::is_legal() const {
  if (knobs_.threads < wave_size_ || teams() < knobs_.column_teams) return false;
  if (knobs_.matrix != 0 && knobs_.columns < 2) return false;
  if (knobs_.matrix != 0 && type_.is_16_bit() && depth_ % 4 != 0) return false;
  if (knobs_.apart != 0 && team_lanes() == wave_size_) return false;
  // A smaller value would name the same kernel.
  if (2 * lane_rows_ <= knobs_.rows || 2 * depth_ <= knobs_.vector) return false;
  if (registers() > most_registers / std::max(knobs_.threads / 256, 1)) return false;
  if (!suits_columns()) return false;
  if (knobs_.stages == 0) return suits_direct();
  const int piece_bytes = depth_ * type_.bytes;
  if (piece_bytes > widest_access || piece_bytes < widest_access / (knobs_.matrix != 0 ? 2 : 1)) return false;
  return (is_staged() ? suits_staged() : suits_windowed()) && shared_bytes() <= architecture_.shared_bytes();
}

bool Tiling::suits_columns() const {
  const auto n = static_cast<int>(problem_[trait::n]);
  if (knobs_.rows_first != 0 && columns_per_block() >= n) return false;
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
  if (knobs_.threads > 256 || dim_ < 4 || round_length() < 8 || round_length() > 128) return false;
  if ((knobs_.matrix == 0 || row_teams_ > 1) && row_lanes_ * row_teams_ > dim_) return false;
  if (strips_per_row_ > 1 && lane_rows_ * row_lanes_ * row_teams_ < 16) return false;
  const int stage_bytes = a_panel().bytes + b_panel().bytes;
  // More copies than this for each thread, or more products in a round, take long to compile and gain
  // nothing.
  const int copies =
      stage_bytes / knobs_.threads / static_cast<int>(std::max<std::int64_t>(problem_[trait::align], 4));
  const int products = knobs_.unroll * depth_ * lane_rows_ * knobs_.columns / (knobs_.matrix != 0 ? 2 : 1);
  return copies <= 24 && products <= 1024;
}

bool Tiling::suits_windowed() const {
  if (strips_per_row_ > 1 || dim_ > 64 || dim_ % (k_lanes_ * depth_) != 0 || knobs_.unroll < 2 ||
      knobs_.unroll > 4)
    return false;
  // With fewer block rows, the window would bring in more of B than they need.
  return strips_per_block() >= full_spacing / 2 &&
         b_panel().bytes / knobs_.threads / std::max(b_alignment(), 4) <= 24;
}

KernelSource Tiling::source() const {
  const bool a_by_rows = problem_[trait::a] == kiln_order_row;
  const bool c_by_rows = problem_[trait::c] == kiln_order_row;
  const int index_bits = problem_[trait::index] == 0 ? 32 : 64;
  const std::string matrices =
      fmt::format("Operands<{}, u{}, {}, {}, {}, {}, {}, {}>", type_.name, index_bits, dim_, a_by_rows,
                  b_by_rows(), c_by_rows, problem_[trait::align], b_alignment());
  const std::string product =
      knobs_.matrix != 0
          ? fmt::format("MatrixProduct<bsrmm_kernels::{}, {}, {}>", matrices, lane_rows_, knobs_.columns)
          : fmt::format("LaneProduct<bsrmm_kernels::{}, {}, {}, {}, {}, {}, {}>", matrices, lane_rows_,
                        knobs_.columns, row_lanes_, column_lanes_, k_lanes_, knobs_.apart != 0);
  const int teams = is_windowed() ? knobs_.strips : knobs_.column_teams;
  const auto letter = [](bool by_rows) { return by_rows ? 'r' : 'c'; };
  const auto instance = [&](const char* file, const char* algorithm, const std::string& detail,
                            const std::string& more) {
    return instantiate(
        fmt::format("bsrmm/{}.hip", file),
        fmt::format("bsrmm_{}_i{}_block{}_{}{}{}_align{}_{}{}_{}_threads{}_tile{}x{}x{}_lanes{}x{}x{}_teams{}"
                    "_unroll{}{}{}",
                    type_.name, index_bits, dim_, letter(a_by_rows),
                    knobs_.pack != 0 ? 'p' : letter(b_by_rows()), letter(c_by_rows), problem_[trait::align],
                    file, detail, knobs_.matrix != 0 ? "matrix" : "scalar", knobs_.threads, lane_rows_,
                    knobs_.columns, depth_, row_lanes_, column_lanes_, k_lanes_, teams, knobs_.unroll,
                    knobs_.rows_first != 0 ? "_rows_first" : "", knobs_.apart != 0 ? "_apart" : ""),
        fmt::format("bsrmm_kernels::{}<bsrmm_kernels::{}, bsrmm_kernels::{}, bsrmm_kernels::GridOrder<{}>, "
                    "{}, {}, {}, {}{}>",
                    algorithm, matrices, product, knobs_.rows_first != 0, knobs_.threads, teams, depth_,
                    knobs_.unroll, more));
  };
  if (is_windowed())
    return instance("windowed", "Windowed", fmt::format("{}x{}", knobs_.stages, knobs_.window),
                    fmt::format(", {}, {}, {}", knobs_.stages, knobs_.window, b_panel().pitch));
  if (is_staged())
    return instance("staged", "Staged", std::to_string(knobs_.stages),
                    fmt::format(", {}, {}, {}", knobs_.stages, a_panel().pitch, b_panel().pitch));
  return instance("direct", "Direct", "", "");
}

Knobs default_knobs(const Problem& problem, const Architecture& architecture) {
  const ElementType& type = element_type_at(problem[trait::type]);
  const auto dim = static_cast<int>(problem[trait::block]);
  const auto n = static_cast<int>(problem[trait::n]);
  Knobs knobs;
  knobs.rows = std::min(4, static_cast<int>(std::bit_ceil(static_cast<unsigned>(dim))));
  knobs.columns = std::min(n, type.bytes == 16 ? 2 : 4);
  if (!Tiling(problem, knobs, architecture).is_legal()) knobs.rows /= 2;
  return knobs;
}

}  // namespace kiln::ops::bsrmm
