// The default rule, fitted to searches on Hopper.
#include <utility>

#include "runtime/ops/sddmm_tiling.hpp"

namespace kiln::ops::sddmm {
namespace {

class Rule {
 public:
  Rule(const Problem& problem, const Architecture& architecture)
      : problem_(problem), architecture_(architecture) {}

  Knobs knobs() {
    if (problem_[trait::reuse] != 0 && (problem_[trait::a] == strided || problem_[trait::b] == strided))
      knobs_.pack = pack_all;
    if (tiling().reads_contiguous(trait::b) && tiling().loads() > 1) {
      choose_groups();
    } else {
      // Neighbouring entries are all that such loads can coalesce over.
      knobs_.steps = std::min(tiling().loads(), 2);
      knobs_.unroll = is_large() ? 4 : 2;
    }
    return knobs_;
  }

 private:
  Tiling tiling() const { return {problem_, knobs_, architecture_}; }
  bool is_large() const { return problem_[trait::entries] > 1 << 18; }

  void try_setting(int& knob, int value) {
    const int before = std::exchange(knob, value);
    if (!tiling().is_legal()) knob = before;
  }

  void choose_groups() {
    const int loads = tiling().loads();
    const int load_bytes = tiling().vector() * element_type_at(problem_[trait::type]).bytes;
    const bool has_long_rows = problem_[trait::row_length] > 16 && problem_[trait::pattern] != unsorted;
    // A short tile keeps B's slice in the caches, but one that ends within a line loads that line twice.
    const bool has_whole_lines = problem_[trait::k_factor] / tiling().vector() * load_bytes >= 128;
    const int clustered_tile = problem_[trait::pattern] == scattered || !has_long_rows ? 8 : 16;
    const int tile = std::min(loads, has_whole_lines && load_bytes == 16 ? clustered_tile : 512 / load_bytes);
    knobs_.lanes = std::min(tile, std::clamp(tile / (load_bytes == 16 ? 2 : 4), load_bytes < 8 ? 16 : 8, 32));
    knobs_.steps = std::min(tile / knobs_.lanes, 8);
    try_setting(knobs_.unroll, 2);
    if (has_long_rows) try_setting(knobs_.keep_row, 1);
    try_setting(knobs_.unroll, 4);
    if (has_long_rows && knobs_.steps == 1) try_setting(knobs_.unroll, 8);
    // A wave needs some dozens of entries to pay for finding them.
    const int per_round = 32 / knobs_.lanes * knobs_.unroll;
    for (const int walk : {2, 3, 5, 7})
      if (per_round * walk <= (is_large() ? 100 : 48)) try_setting(knobs_.walk, walk);
    knobs_.threads = problem_[trait::pattern] == clustered && has_long_rows ? 128 : 64;
    if (problem_[trait::pattern] == clustered && has_long_rows) knobs_.prefetch = prefetch_own;
  }

  const Problem& problem_;
  const Architecture& architecture_;
  Knobs knobs_;
};

}  // namespace

Knobs default_knobs(const Problem& problem, const Architecture& architecture) {
  return Rule(problem, architecture).knobs();
}

}  // namespace kiln::ops::sddmm
