#include "runtime/ops/sddmm_tiling.hpp"

#include <fmt/format.h>

#include "sddmm/arguments.hpp"

namespace kiln::ops::sddmm {
namespace {

/// Of A's and B's vectors, a thread. More would spill or starve the GPU of threads.
constexpr int most_bytes_in_flight = 320;
constexpr int most_entries_per_lane = 8;
/// A packed slice is at least a tile long, so this bounds the workspace for each vector.
constexpr int most_packed_tile_bytes = 1024;
constexpr int most_shared_bytes = 48 << 10;

const char* index_type(const Problem& problem) { return problem[trait::index] == wide ? "u64" : "u32"; }

/// `by_rows` is how ELL is walked.
std::string format_type(const Problem& problem, bool by_rows) {
  const char* index = index_type(problem);
  if (problem[trait::format] == coo) return fmt::format("sddmm_kernels::Coo<{}, 1>", index);
  if (problem[trait::format] == coo_aos) return fmt::format("sddmm_kernels::Coo<{}, 2>", index);
  if (problem[trait::format] == ell) return fmt::format("sddmm_kernels::Ell<{}, {}>", index, by_rows);
  return fmt::format("sddmm_kernels::Csr<{}, {}>", index, problem[trait::index] == narrow ? "u32" : "u64");
}

std::string format_name(const Problem& problem) {
  const auto label = [&](std::size_t trait) {
    return problem.operation->traits()[trait].labels[static_cast<std::size_t>(problem[trait])];
  };
  return fmt::format("{}_{}", label(trait::format), label(trait::index));
}

}  // namespace

std::vector<Tunable> tunables() {
  return {{"pack", {pack_none, pack_b, pack_all}},
          {"matrix", {0, 1}},
          {"lanes", {1, 2, 4, 8, 16, 32, 64}},
          {"steps", {1, 2, 3, 4, 5, 8}},
          {"unroll", {1, 2, 4, 8}},
          {"walk", {1, 2, 3, 4, 5, 6, 7, 9, 11, 15}},
          {"keep_row", {0, 1, 2, 3}},
          {"threads", {64, 128, 256, 512}},
          {"prefetch", {prefetch_none, prefetch_indices, prefetch_own, prefetch_ahead}, false}};
}

KernelSource analysis_source(const Problem& problem) {
  return instantiate("sddmm/analysis.hip", "sddmm_analysis_" + format_name(problem),
                     fmt::format("sddmm_kernels::Analysis<{}>", format_type(problem, true)));
}

Tiling::Tiling(const Problem& problem, const Knobs& knobs, const Architecture& architecture)
    : problem_(problem), knobs_(knobs), architecture_(architecture) {}

bool Tiling::packs(std::size_t operand) const {
  if (knobs_.pack != pack_all) return knobs_.pack == pack_b && operand == trait::b;
  return problem_[operand] == strided || problem_[trait::align] < Packer::alignment;
}

int Tiling::load_alignment() const {
  const auto is_read_in_place = [this](std::size_t operand) {
    return problem_[operand] == contiguous && !packs(operand);
  };
  if (is_read_in_place(trait::a) || is_read_in_place(trait::b))
    return static_cast<int>(
        std::clamp<std::int64_t>(problem_[trait::align], type_.alignment(), widest_access));
  return knobs_.pack == pack_none ? type_.alignment() : Packer::alignment;
}

bool Tiling::suits_packing() const {
  if (problem_[trait::reuse] == 0 || tile() * type_.bytes > most_packed_tile_bytes) return false;
  if (knobs_.pack == pack_b) return problem_[trait::a] == strided && problem_[trait::b] == strided;
  return packs(trait::a) || packs(trait::b);
}

bool Tiling::suits_matrix() const {
  const bool has_f64 = architecture_.has_fast_f64_matrix_tile() || architecture_.vendor == Vendor::emulator;
  const bool has_instructions = architecture_.has_matrix_tile() &&
                                (type_.is_16_bit() || (type_.datatype == kiln_datatype_f64_r && has_f64));
  return has_instructions && problem_[trait::pattern] == clustered && problem_[trait::row_length] >= 16 &&
         reads_contiguous(trait::b) && alignment_ >= 8;
}

bool Tiling::clashes() const {
  // An odd number of steps is there to fit a k that leaves much of its bucket empty.
  if (!std::has_single_bit(static_cast<unsigned>(knobs_.steps)) &&
      (!is_one_tile() || knobs_.pack != pack_none))
    return true;
  return (knobs_.pack != pack_none && !suits_packing()) || (knobs_.matrix != 0 && !suits_matrix()) ||
         knobs_.lanes > architecture_.wave_size || knobs_.lanes * knobs_.steps > loads();
}

bool Tiling::suits_dots() const {
  // A kept row is held in the type of the sums.
  const int kept_fragments = type_.compute().bytes / type_.bytes + (knobs_.keep_row == 3 ? 1 : 0);
  const int row_fragments = knobs_.keep_row != 0 ? kept_fragments : knobs_.unroll;
  const int entry_bytes = (problem_[trait::index] == wide ? 16 : 8) + type_.compute().bytes;
  if ((knobs_.unroll + row_fragments) * fragment_bytes() > most_bytes_in_flight ||
      entries_per_block() > most_entries_per_lane * knobs_.threads ||
      entries_per_block() * entry_bytes > most_shared_bytes)
    return false;
  if (knobs_.lanes == 1 && (knobs_.walk > 1 || knobs_.keep_row != 0)) return false;
  if (knobs_.keep_row != 0 && knobs_.unroll * knobs_.walk == 1) return false;
  if (knobs_.keep_row == 3 && knobs_.unroll == 1) return false;
  return (knobs_.keep_row != 2 || load_bytes() == widest_access) && are_dots_promising();
}

bool Tiling::are_dots_promising() const {
  const std::int64_t threads = problem_[trait::entries] / (knobs_.unroll * knobs_.walk) * knobs_.lanes;
  if (knobs_.walk > 1 && threads < architecture_.busy_threads() / 2) return false;
  // Odd walks keep the groups in different banks of shared memory.
  if (knobs_.walk > 2 && knobs_.walk % 2 == 0) return false;
  if (!reads_contiguous(trait::b)) return true;
  // A wave of few entries spends most of its time on finding them.
  if (problem_[trait::entries] > architecture_.busy_threads() / 2 &&
      entries_per_block() * 2 < knobs_.threads && loads() < 128)
    return false;
  const bool fills_sectors =
      knobs_.lanes >= std::min({64 / load_bytes(), loads(), knobs_.steps == 5 ? 8 : 16});
  return fills_sectors && (is_one_tile() || tile() * type_.bytes >= 128);
}

bool Tiling::suits_strips() const {
  constexpr int window = sddmm_kernels::strip_window;
  const int positions = architecture_.wave_size / 4;
  const int row_tiles = type_.is_16_bit() ? 2 : 1;
  const int per_wave = knobs_.walk * architecture_.wave_size;
  // A bound on the size of Strips::Board.
  const int table_bytes =
      std::max(per_wave > 256 ? 4096 : 2048,
               window * (row_tiles * positions + 4 * (row_tiles - 1)) * type_.compute().bytes);
  const int board_bytes = table_bytes + per_wave * (problem_[trait::index] == wide ? 17 : 9) + 32;
  return knobs_.lanes == 4 && knobs_.keep_row == 0 && knobs_.walk > 1 &&
         knobs_.unroll * 2 / row_tiles * positions <= window &&
         (knobs_.unroll * 2 / row_tiles + 2) * fragment_bytes() <= 2 * most_bytes_in_flight &&
         knobs_.threads / architecture_.wave_size * board_bytes <= most_shared_bytes &&
         knobs_.threads <= 256 && (is_one_tile() || tile() * type_.bytes >= 128);
}

bool Tiling::is_legal() const {
  if (knobs_.prefetch != prefetch_none && !architecture_.has_prefetch()) return false;
  return !clashes() && (knobs_.matrix != 0 ? suits_strips() : suits_dots());
}

std::string Tiling::kernel_name() const {
  std::string name =
      fmt::format("sddmm_{}_{}_k{}_align{}_threads{}_lanes{}_unroll{}_walk{}", format_name(problem_),
                  type_.name, tile(), alignment_, knobs_.threads, knobs_.lanes, knobs_.unroll, knobs_.walk);
  for (const auto& [is_set, word] : {std::pair{knobs_.matrix != 0, "_matrix"},
                                     {knobs_.keep_row == 1, "_keep_row"},
                                     {knobs_.keep_row == 2, "_stream_row"},
                                     {knobs_.keep_row == 3, "_row_ahead"},
                                     {!is_one_tile(), "_looped"},
                                     {is_whole(), "_whole"},
                                     {knobs_.pack != pack_none, "_packed"},
                                     {!reads_contiguous(trait::a), "_strided_a"},
                                     {!reads_contiguous(trait::b), "_strided_b"},
                                     {problem_[trait::strides] != 0, "_wide"},
                                     {problem_[trait::batches] != 0, "_batched"},
                                     {knobs_.prefetch != prefetch_none, "_prefetch"}})
    name += is_set ? word : "";
  return name;
}

std::string Tiling::products_type() const {
  const std::string reading =
      fmt::format("sddmm_kernels::Reading<{}, {}, {}, {}, {}, {}, {}, {}, {}>", type_.name, vector(),
                  knobs_.steps, alignment_, problem_[trait::strides] != 0 ? "u64" : "u32", is_one_tile(),
                  is_whole(), reads_contiguous(trait::a), reads_contiguous(trait::b));
  const int waves = knobs_.threads / architecture_.wave_size;
  if (knobs_.matrix != 0)
    return fmt::format("sddmm_kernels::Strips<{}, {}, {}, {}, {}>", index_type(problem_), reading, waves,
                       knobs_.unroll, knobs_.walk);
  return fmt::format("sddmm_kernels::Dots<{}, {}, {}, {}, {}, {}, {}>", index_type(problem_), reading, waves,
                     knobs_.lanes, knobs_.unroll, knobs_.walk, knobs_.keep_row);
}

std::vector<KernelSource> Tiling::kernels() const {
  const bool is_packed = knobs_.pack != pack_none;
  std::vector sources{
      instantiate("sddmm/product.hip", kernel_name(),
                  fmt::format("sddmm_kernels::Product<{}, {}, {}, {}, {}>",
                              format_type(problem_, knobs_.lanes > 1), products_type(),
                              problem_[trait::batches] != 0, is_packed, knobs_.prefetch != prefetch_none))};
  if (is_packed) sources.push_back(packer().source());
  return sources;
}

}  // namespace kiln::ops::sddmm
