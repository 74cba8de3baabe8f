// The default rule, fitted to searches on Hopper. Long rows and short ones change with the number of entries
// at different sizes, so that calls which drift across both limits compile three kernels and not four.
#include <utility>

#include "runtime/ops/sddmm_tiling.hpp"

namespace kiln::ops::sddmm {
namespace {

class Rule {
 public:
  Rule(const Problem& problem, const Architecture& architecture)
      : problem_(problem), architecture_(architecture) {}

  Knobs knobs() {
    const bool is_strided = problem_[trait::a] == strided || problem_[trait::b] == strided;
    // It would take less time than the packer's launch.
    const bool is_small = problem_[trait::entries] * problem_[trait::k] <= busy_ * 4;
    if (is_strided && !is_small && problem_[trait::reuse] != 0) knobs_.pack = pack_all;
    if (is_small && problem_[trait::b] == strided) {
      choose_for_latency();
    } else if (!tiling().reads_contiguous(trait::b) || tiling().loads() == 1) {
      // Neighbouring entries are all that such loads can coalesce over.
      knobs_.steps = std::min(tiling().loads(), 2);
      knobs_.unroll = problem_[trait::entries] > busy_ * 8 ? 4 : 2;
    } else if (problem_[trait::row_length] <= 16 || problem_[trait::pattern] == unsorted) {
      choose_for_short_rows();
    } else if (!try_strips()) {
      choose_for_long_rows();
    }
    if (!architecture_.has_prefetch()) knobs_.prefetch = prefetch_none;
    return knobs_;
  }

 private:
  Tiling tiling() const { return {problem_, knobs_, architecture_}; }
  int load_bytes() const { return tiling().load_bytes(); }
  bool has_fitted_tile() const { return knobs_.steps == 3 || knobs_.steps == 5; }
  /// Of a wave of 32 lanes.
  int entries_per_round() const { return 32 / knobs_.lanes * knobs_.unroll; }

  /// A tile of one line keeps B's slice in the caches, unless it starts within a line and so loads two.
  void choose_tile(bool wants_one_line, int most_loads_in_flight) {
    const bool has_whole_lines =
        problem_[trait::k_factor] * type_.bytes >= 128 && load_bytes() == widest_access;
    const int loads =
        std::min({tiling().loads(), (wants_one_line && has_whole_lines ? 128 : 512) / load_bytes(), 128});
    const int fewest_lanes = load_bytes() < 8 ? 16 : 8;
    knobs_.lanes = std::min(loads, std::max(loads / (load_bytes() == widest_access ? 2 : 4), fewest_lanes));
    knobs_.steps = loads / knobs_.lanes;
    if (problem_[trait::k_fill] == low_fill && knobs_.pack == pack_none && loads == tiling().loads() &&
        loads >= 64) {
      // Fewer lanes waste less, but ask for a line more often, which tells when B is not in the first cache.
      const bool is_scattered = problem_[trait::pattern] == scattered;
      knobs_.lanes = loads / (is_scattered ? 4 : 8);
      knobs_.steps = is_scattered ? 3 : 5;
    }
    knobs_.unroll = std::clamp(
        most_loads_in_flight * widest_access / load_bytes() / (has_fitted_tile() ? 4 : knobs_.steps), 1,
        knobs_.steps == 1 ? most_loads_in_flight : 4);
  }

  /// The longest legal walk for about so many entries a wave.
  void choose_walk(int entries) {
    for (const int walk : {2, 3, 5, 7}) {
      const int before = std::exchange(knobs_.walk, walk);
      if (entries_per_round() * walk > entries || !tiling().is_legal()) knobs_.walk = before;
    }
  }

  /// All of a vector's loads are in flight at once.
  void choose_for_latency() {
    knobs_.lanes = std::clamp(tiling().loads() / 4, 1, 32);
    knobs_.steps = std::min(tiling().loads() / knobs_.lanes, 4);
    knobs_.threads = 64;
  }

  void choose_for_short_rows() {
    choose_tile(true, 4);
    if (has_fitted_tile()) {
      knobs_.unroll = knobs_.steps == 3 ? 4 : 2;
      knobs_.keep_row = 3;
    }
    knobs_.threads = 64;
    if (problem_[trait::entries] > busy_ / 8) choose_walk(problem_[trait::entries] > busy_ * 2 ? 80 : 32);
    if (problem_[trait::format] == csr) knobs_.prefetch = prefetch_indices;
  }

  void choose_for_long_rows() {
    const bool is_scattered = problem_[trait::pattern] == scattered;
    choose_tile(is_scattered, 8);
    knobs_.keep_row = is_scattered && load_bytes() == widest_access ? 2 : 1;
    knobs_.threads = is_scattered ? 64 : 128;
    if (problem_[trait::entries] > busy_ / 2)
      choose_walk(is_scattered && problem_[trait::entries] > busy_ * 8 ? 160 : 96);
    if (problem_[trait::pattern] == clustered) knobs_.prefetch = prefetch_own;
  }

  /// Listing the columns pays only for long vectors.
  bool try_strips() {
    if (!architecture_.has_proven_matrix_tile() || !type_.is_16_bit() || problem_[trait::k] < 256 ||
        problem_[trait::entries] <= busy_ / 2)
      return false;
    const Knobs strips{.pack = knobs_.pack,
                       .matrix = 1,
                       .lanes = 4,
                       .steps = 4,
                       .unroll = 2,
                       .walk = 7,
                       .prefetch = prefetch_own};
    if (Tiling(problem_, strips, architecture_).is_legal()) knobs_ = strips;
    return knobs_.matrix != 0;
  }

  const Problem& problem_;
  const Architecture& architecture_;
  const ElementType& type_ = element_type_at(problem_[trait::type]);
  const std::int64_t busy_ = architecture_.busy_threads();
  Knobs knobs_;
};

}  // namespace

Knobs default_knobs(const Problem& problem, const Architecture& architecture) {
  return Rule(problem, architecture).knobs();
}

}  // namespace kiln::ops::sddmm
