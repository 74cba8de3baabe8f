#include "runtime/ops/bsrmm_tiling.hpp"

#include <fmt/format.h>

#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrmm {
namespace {

constexpr int bank_row_bytes = 128;
/// A larger one's rows of B are long enough as they are.
constexpr int largest_packed_block = 8;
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
          {"stages", {0, 1, 2, 3, 4}},
          {"threads", {32, 64, 128, 256, 512}},
          {"rows", {1, 2, 4, 8}},
          {"columns", {1, 2, 4, 8, 16}},
          {"column_lanes", {1, 2, 4, 8, 16, 32}},
          {"column_teams", {1, 2, 4, 8}},
          {"split", {1, 2, 4, 8, 16, 32}},
          {"vector", {1, 2, 4, 8}},
          {"unroll", {1, 2, 4, 8}},
          {"rows_first", {0, 1}}};
}

bool suits_packing(const Problem& problem) {
  return problem[trait::b] == kiln_order_column && problem[trait::c] == kiln_order_column &&
         problem[trait::reuse] != 0;
}

bool has_few_outputs(const Problem& problem, const Architecture& architecture) {
  return problem[trait::rows] * problem[trait::block] * problem[trait::n] <= architecture.busy_threads() * 2;
}

bool Knobs::clash(const Problem& problem, const Architecture& architecture) const {
  if (pack != 0 &&
      (!suits_packing(problem) || problem[trait::n] < 8 || problem[trait::block] > largest_packed_block))
    return true;
  if (matrix != 0) return split > 1 || column_lanes > 1 || !architecture.has_matrix_tile();
  return threads > 256 || split * column_lanes > architecture.wave_size ||
         std::int64_t{columns} * column_lanes * column_teams > problem[trait::n];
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
  const int length = round_length();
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
  return panel(problem_[trait::a] == kiln_order_row, lane_rows_ * row_lanes_ * row_teams_);
}

Tiling::Panel Tiling::b_panel() const { return panel(!b_by_rows(), columns_per_block()); }

int Tiling::b_alignment() const {
  return knobs_.pack != 0 ? Packer::alignment : static_cast<int>(problem_[trait::align]);
}

int Tiling::shared_bytes() const {
  return is_staged() ? knobs_.stages * (a_panel().bytes + b_panel().bytes) : 0;
}

bool Tiling::is_legal(const Problem& problem, const Knobs& knobs, const Architecture& architecture) {
  if (knobs.clash(problem, architecture) || problem[trait::block] > largest_block) return false;
  const Tiling tiling(problem, knobs, architecture);
  if (knobs.threads < architecture.wave_size || tiling.teams() < knobs.column_teams) return false;
  if (knobs.matrix != 0 && (knobs.columns < 2 || (tiling.type_.is_16_bit() && tiling.depth_ % 4 != 0)))
    return false;
  const int registers = std::min(most_registers, architecture.registers_among(knobs.threads) * 7 / 8);
  return tiling.is_distinct() && tiling.registers() <= registers && tiling.suits_columns() &&
         (tiling.is_staged() ? tiling.suits_staged() : tiling.suits_direct());
}

/// False if a smaller value would name the same kernel.
bool Tiling::is_distinct() const { return 2 * lane_rows_ > knobs_.rows && 2 * depth_ > knobs_.vector; }

bool Tiling::suits_columns() const {
  const auto n = static_cast<int>(problem_[trait::n]);
  if (knobs_.rows_first != 0 && columns_per_block() >= n) return false;
  if (knobs_.matrix != 0) return columns_per_block() <= std::max(n, 2 * column_lanes_);
  if (has_few_outputs(problem_, architecture_)) return true;
  const int least_tile = type_.bytes == 16 ? 2 : 4;
  if (n < 16) return knobs_.columns >= std::min(n, least_tile);
  // With many columns, a lane that does not reuse what it loads is bound to lose. So are 16-bit types without
  // the matrix instructions.
  if (type_.is_16_bit() && dim_ % 4 == 0 && dim_ > 4 && architecture_.has_proven_matrix_tile()) return false;
  return knobs_.rows >= std::min(dim_, least_tile) && knobs_.columns >= least_tile && knobs_.split <= 8;
}

bool Tiling::suits_direct() const {
  const bool is_scalar = knobs_.matrix == 0;
  if (knobs_.threads < (is_scalar ? 128 : 64) || knobs_.column_teams > (is_scalar ? 2 : 4)) return false;
  const int piece_bytes = depth_ * type_.bytes;
  if (piece_bytes > 40) return false;
  // Narrow pieces pay only where neighbouring lanes load neighbouring ones.
  const bool could_be_wider =
      piece_bytes < widest_access && largest_divisor(dim_, widest_access / type_.bytes) > depth_;
  if (could_be_wider && k_lanes_ < (is_scalar ? 8 : matrix_k_lanes)) return false;
  const int loaded_bytes = knobs_.unroll * piece_bytes * (lane_rows_ + knobs_.columns);
  if (knobs_.unroll > 1 && loaded_bytes > (is_scalar ? 256 : 320)) return false;
  // A round that may end between blocks has a branch after its loads anyway.
  if (knobs_.stages == 1 && (dim_ % round_length() != 0 || loaded_bytes > 256)) return false;
  const bool is_shortest_round = knobs_.unroll == 1 && knobs_.split == 1;
  return is_shortest_round || round_length() <= problem_[trait::row_length] * dim_ ||
         problem_[trait::row_length] >= row_length_buckets.last;
}

bool Tiling::suits_staged() const {
  const int piece_bytes = depth_ * type_.bytes;
  if (piece_bytes > widest_access || piece_bytes < widest_access / (knobs_.matrix != 0 ? 2 : 1)) return false;
  if (knobs_.threads > 256 || dim_ < 4 || round_length() < 8 || round_length() > 128) return false;
  if ((knobs_.matrix == 0 || row_teams_ > 1) && row_lanes_ * row_teams_ > dim_) return false;
  if (strips_per_row_ > 1 && lane_rows_ * row_lanes_ * row_teams_ < 16) return false;
  // More copies than this for each thread, or more products in a round, take long to compile and gain
  // nothing.
  const int copies = shared_bytes() / knobs_.stages / knobs_.threads /
                     static_cast<int>(std::max<std::int64_t>(problem_[trait::align], 4));
  const int products = knobs_.unroll * depth_ * lane_rows_ * knobs_.columns / (knobs_.matrix != 0 ? 2 : 1);
  return copies <= 24 && products <= 1024 && shared_bytes() <= architecture_.shared_bytes();
}

KernelSource Tiling::product_source() const {
  const bool a_by_rows = problem_[trait::a] == kiln_order_row;
  const bool c_by_rows = problem_[trait::c] == kiln_order_row;
  const int index_bits = problem_[trait::index] == 0 ? 32 : 64;
  const auto letter = [](bool by_rows) { return by_rows ? 'r' : 'c'; };
  const std::string entry = fmt::format(
      "bsrmm_{}_i{}_block{}_{}{}{}_align{}_{}_stages{}_threads{}_tile{}x{}x{}_lanes{}x{}x{}_teams{}_unroll{}_"
      "{}_first",
      type_.name, index_bits, dim_, letter(a_by_rows), knobs_.pack != 0 ? 'p' : letter(b_by_rows()),
      letter(c_by_rows), problem_[trait::align], knobs_.matrix != 0 ? "matrix" : "scalar", knobs_.stages,
      knobs_.threads, lane_rows_, knobs_.columns, depth_, row_lanes_, column_lanes_, k_lanes_,
      knobs_.column_teams, knobs_.unroll, knobs_.rows_first != 0 ? "rows" : "columns");
  const std::string matrices =
      fmt::format("bsrmm_kernels::Operands<{}, u{}, {}, {}, {}, {}, {}, {}>", type_.name, index_bits, dim_,
                  a_by_rows, b_by_rows(), c_by_rows, problem_[trait::align], b_alignment());
  const std::string product =
      knobs_.matrix != 0 ? fmt::format("MatrixProduct<{}, {}, {}>", matrices, lane_rows_, knobs_.columns)
                         : fmt::format("LaneProduct<{}, {}, {}, {}, {}, {}>", matrices, lane_rows_,
                                       knobs_.columns, row_lanes_, column_lanes_, k_lanes_);
  const std::string common =
      fmt::format("{}, bsrmm_kernels::{}, bsrmm_kernels::GridOrder<{}>, {}, {}, {}, {}", matrices, product,
                  knobs_.rows_first != 0, knobs_.threads, knobs_.column_teams, depth_, knobs_.unroll);
  if (!is_staged())
    return instantiate("bsrmm/direct.hip", entry,
                       fmt::format("bsrmm_kernels::Direct<{}, {}>", common, knobs_.stages == 1));
  return instantiate("bsrmm/staged.hip", entry,
                     fmt::format("bsrmm_kernels::Staged<{}, {}, {}, {}>", common, knobs_.stages,
                                 a_panel().pitch, b_panel().pitch));
}

std::vector<KernelSource> Tiling::kernels() const {
  std::vector<KernelSource> sources{product_source()};
  if (knobs_.pack != 0) sources.push_back(Packer(type_, problem_[trait::n]).source());
  return sources;
}

}  // namespace kiln::ops::bsrmm
