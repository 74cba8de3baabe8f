#pragma once

#include "runtime/ops/packer.hpp"
#include "runtime/ops/sddmm.hpp"

namespace kiln::ops::sddmm {

std::vector<Tunable> tunables();
KernelSource analysis_source(const Problem& problem);

/// What is first copied to aligned rows. `pack_all` is each operand that is not in that form.
enum Packing : int { pack_none, pack_b, pack_all };

/// What a thread block asks the L2 cache for: its share of some arrays, or that of a later block.
enum Prefetching : int { prefetch_none, prefetch_indices, prefetch_own, prefetch_ahead };

/// A config by name, in the order of `tunables()`.
struct Knobs {
  int pack = pack_none;
  /// Whether strips of rows are multiplied by matrix instructions. That fixes `lanes`.
  int matrix = 0;
  /// That share a vector, and the loads that each takes for one tile of k.
  int lanes = 1;
  int steps = 1;
  /// The entries that a group of lanes has in flight, or the matrix instructions' tiles of columns.
  int unroll = 1;
  /// A group's rounds of so many entries. With matrix instructions, a lane's entries.
  int walk = 1;
  /// Whether a row of A is loaded only when it changes. With 2 the caches drop it first, and with 3 it is
  /// loaded early too.
  int keep_row = 0;
  int threads = 128;
  int prefetch = prefetch_none;
};

/// What follows from a config for a problem.
class Tiling {
 public:
  Tiling(const Problem& problem, const Knobs& knobs, const Architecture& architecture);

  /// Whether the knobs up to `steps` cannot go together, whatever the others are.
  bool clashes() const;
  /// Whether it gives a call that no other config does, and that has a chance of winning.
  bool is_legal() const;

  /// The product, then the packer if an operand is packed.
  std::vector<KernelSource> kernels() const;

  /// `operand` is `trait::a` or `trait::b`.
  bool packs(std::size_t operand) const;
  Packer packer() const { return {type_, problem_[trait::k]}; }
  /// The elements of one load, and how many such loads cover the bucket of k.
  int vector() const { return std::max(alignment_ / type_.bytes, 1); }
  int load_bytes() const { return vector() * type_.bytes; }
  int loads() const { return std::max(static_cast<int>(problem_[trait::k]) / vector(), 1); }
  int tile() const { return knobs_.lanes * knobs_.steps * vector(); }
  bool reads_contiguous(std::size_t operand) const {
    return problem_[operand] == contiguous || packs(operand);
  }
  int entries_per_block() const {
    return (knobs_.matrix != 0 ? knobs_.threads : knobs_.threads / knobs_.lanes * knobs_.unroll) *
           knobs_.walk;
  }

 private:
  bool is_one_tile() const { return tile() >= longest_k(problem_) && problem_[trait::k] < k_buckets.last; }
  bool is_whole() const { return problem_[trait::k_factor] % tile() == 0; }
  int load_alignment() const;
  bool suits_packing() const;
  bool suits_matrix() const;
  bool suits_dots() const;
  /// The others would be right but slow. Without them, a neighbouring problem's winner is a safe guess.
  bool are_dots_promising() const;
  bool suits_strips() const;
  int fragment_bytes() const { return knobs_.steps * std::max(load_bytes(), 4); }
  std::string products_type() const;
  std::string kernel_name() const;

  const Problem& problem_;
  Knobs knobs_;
  const Architecture& architecture_;
  const ElementType& type_ = element_type_at(problem_[trait::type]);
  int alignment_ = load_alignment();
};

Knobs default_knobs(const Problem& problem, const Architecture& architecture);

}  // namespace kiln::ops::sddmm
