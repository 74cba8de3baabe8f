// Marks all of the board as not yet solved, and forgets the last solve's pivot.
#pragma once

#include "bsrsm/arguments.hpp"
#include "common/scalars.hip"

namespace kiln::bsrsm_kernels {

struct Reset {
  using Arguments = ResetArguments;
  enum : int { threads = reset_threads };

  static KILN_DEVICE void run(const Arguments& arguments) {
    if (grid_thread() == 0) *arguments.pivot = no_pivot;
    // Backwards, so that what the solve needs first is what stays in the cache.
    for (i64 piece = arguments.pieces - 1 - grid_thread(); piece >= 0; piece -= grid_threads())
      static_cast<Pack<u64, 2>*>(arguments.memory)[piece] = {{~0ULL, ~0ULL}};
  }
};

}  // namespace kiln::bsrsm_kernels
