#include "runtime/ops/bsrsm_default.hpp"

#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrsm {
namespace {

/// Up to this width, a thread block holds several levels, and they can meet in shared memory.
constexpr std::int64_t widest_narrow_level = 16;

/// What the estimate of registers may fall short by.
int spare_registers(const Architecture& architecture) { return architecture.vendor == Vendor::amd ? 72 : 16; }

int tile_for(const Problem& problem) {
  const auto dim = static_cast<int>(problem[trait::block]);
  const int bytes = element_type_at(problem[trait::type]).bytes;
  // One strip spares a wait, and is worth a larger tile.
  const int largest_whole = bytes == 4 ? 6 : 5;
  if (bytes < 16 && dim <= largest_whole) return dim;
  return divide_up(dim, divide_up(dim, bytes == 16 ? 3 : 4));
}

}  // namespace

Knobs default_knobs(const Problem& problem, const Architecture& architecture) {
  Knobs knobs{.tile = tile_for(problem), .lead = 1, .back_off = 32};
  const auto tiling = [&] { return Tiling(problem, knobs, architecture); };
  const int strips = tiling().strips();
  const std::int64_t n = problem[trait::n];
  const bool is_narrow = problem[trait::width] <= widest_narrow_level;
  knobs.column_lanes =
      static_cast<int>(std::min<std::int64_t>(n, is_narrow ? 8 : std::clamp<std::int64_t>(n, 8, 16)));
  if (!is_narrow && n > 16 && knobs.tile * element_type_at(problem[trait::type]).bytes <= 32)
    knobs.columns = 2;
  // Two rows in a wave put twice as many narrow levels in a thread block.
  const int most_split =
      std::min(architecture.wave_size / knobs.column_lanes, is_narrow && strips == 1 ? 16 : 64);
  while (knobs.split < std::min<std::int64_t>(tiling().tiles_in_row(), most_split)) knobs.split *= 2;
  if (is_narrow) knobs.back_off = 0;
  knobs.resident = n == 1 ? 16 : 64;
  if (is_narrow || strips > 1) {
    knobs.exchange = static_cast<int>(Exchange::both);
    for (const int threads : {256, 512, 768}) {
      const bool is_wanted = is_narrow || knobs.threads < strips * architecture.wave_size;
      if (is_wanted &&
          tiling().registers() + spare_registers(architecture) <= architecture.registers_among(threads))
        knobs.threads = threads;
    }
  }
  return knobs;
}

}  // namespace kiln::ops::bsrsm
