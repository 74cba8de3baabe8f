// Deals the tasks to waves so that the earliest unfinished one is always running, on any schedule.
#pragma once

#include "bsrsm/strip.hip"

namespace kiln::bsrsm_kernels {

template <class Strip, int Threads>
struct Solve {
  using Arguments = bsrsm_kernels::Arguments;
  enum : int { threads = Threads };

  static KILN_DEVICE void run(const Arguments& arguments) {
    if constexpr (Strip::exchange == Exchange::shared) {
      solve_alone(arguments);
    } else {
      solve_by_ticket(arguments);
    }
  }

 private:
  enum : u32 { waves = Threads / wave_size };

  /// Thread blocks have different columns, so none waits for another.
  static KILN_DEVICE void solve_alone(const Arguments& arguments) {
    if (grid_thread() == 0) *arguments.pivot = no_pivot;
    Strip::Solved::clear_shared(arguments.tasks << arguments.row_bits);
    __syncthreads();
    for (u32 task = threadIdx.x / wave_size; any_lane(task < arguments.tasks); task += waves)
      Strip::solve(arguments, task, blockIdx.x, 0);
  }

  /// A ticket is a task for each wave. Only a running thread block draws one, so whatever a task waits for
  /// has been drawn by a block that runs or has finished.
  static KILN_DEVICE void solve_by_ticket(const Arguments& arguments) {
    __shared__ u32 drawn[2];
    while (true) {
      u64 ticket = 0;
      if (threadIdx.x == 0) ticket = atomicAdd(arguments.tickets, 1ULL) + 1;
      __syncthreads();
      if (threadIdx.x == 0) {
        drawn[0] = static_cast<u32>(ticket / arguments.column_groups) * waves;
        drawn[1] = static_cast<u32>(ticket % arguments.column_groups);
      }
      if constexpr (Strip::exchange == Exchange::both)
        Strip::Solved::clear_shared(waves << arguments.row_bits);
      __syncthreads();
      const u32 first = drawn[0];
      if (any_lane(first >= arguments.tasks)) return;
      const u32 task = first + threadIdx.x / wave_size;
      if (any_lane(task < arguments.tasks)) Strip::solve(arguments, task, drawn[1], first);
    }
  }
};

}  // namespace kiln::bsrsm_kernels
