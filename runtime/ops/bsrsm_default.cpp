#include "runtime/ops/bsrsm_default.hpp"

#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrsm {

Knobs default_knobs(const Problem& problem, const Architecture& architecture) {
  const auto dim = static_cast<int>(problem[trait::block]);
  const int strips = divide_up(dim, element_type_at(problem[trait::type]).bytes == 16 ? 3 : dim == 5 ? 5 : 4);
  Knobs knobs{.tile = divide_up(dim, strips),
              .threads = 768,
              .exchange = 1,
              .lead = 1,
              .back_off = 32,
              .resident = 16};
  const std::int64_t tiles = (problem[trait::longest_row] + 1) * strips - 1;
  knobs.column_lanes =
      static_cast<int>(std::min<std::int64_t>(problem[trait::n], problem[trait::width] > 16 ? 8 : 1));
  while (knobs.split < tiles && knobs.split * knobs.column_lanes < architecture.wave_size) knobs.split *= 2;
  if (problem[trait::width] > 16 && strips == 1) knobs.threads = 128, knobs.exchange = 0;
  if (!Tiling(problem, knobs, architecture).is_legal() || strips > 1) knobs.threads = 512;
  while (!Tiling(problem, knobs, architecture).is_legal()) knobs.threads /= 2;
  return knobs;
}

}  // namespace kiln::ops::bsrsm
