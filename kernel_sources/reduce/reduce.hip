// One launch for any reduction: deals vectors to teams, or a long vector's parts to thread blocks.
#pragma once

#include "common/mail.hip"
#include "common/signals.hip"
#include "reduce/team.hip"

namespace kiln::reduce_kernels {

template <class Team, int Threads>
struct Reduce {
  using Arguments = reduce_kernels::Arguments;
  enum : int { threads = Threads };

  static KILN_DEVICE void run(const Arguments& arguments) {
    const u32 parts = can_share_vectors ? arguments.parts : 1;
    const u32 part = blockIdx.x % parts;
    for (i64 first = i64{blockIdx.x / parts} * (teams * Team::vectors); first < arguments.batch;
         first += i64{gridDim.x / parts} * (teams * Team::vectors)) {
      const i64 own = first + threadIdx.x / Team::lanes;
      // Drawn before the work, so that its latency is hidden.
      u64 ticket = 0;
      if (parts > 1 && threadIdx.x == 0) ticket = atomicAdd(arguments.board + own, 1ULL);
      Total totals[Team::vectors];
      Team::gather(arguments, own, teams, part, parts, totals);
#pragma unroll
      for (int i = 0; i < Team::vectors; ++i) totals[i] = Team::share(totals[i]);
      if (parts > 1 && !join_parts(arguments, own, part, settled(ticket) + 2 == parts, totals[0])) return;
      // Once it has its result the host may free the operands, which surplus teams read too.
      if (teams > 1 && arguments.is_mailed) __syncthreads();
#pragma unroll
      for (int i = 0; i < Team::vectors; ++i)
        if (Team::lane() == 0 && own + i * teams < arguments.batch)
          deliver(arguments, own + i * teams, totals[i]);
    }
  }

 private:
  using Policy = typename Team::Policy;
  using Total = typename Team::Total;
  using Words = Pack<f64, Team::words, 8>;
  enum : int { teams = Threads / Team::lanes };
  enum : bool { can_share_vectors = teams == 1 && Team::vectors == 1 };
  static_assert(Team::lanes <= wave_size || teams == 1, "waves meet at a barrier of the whole thread block");
  static_assert(Team::words <= most_total_words, "the board has room for no more");

  /// The block that drew the last ticket knows that all others have started, so it can wait for their totals.
  /// It combines them in the order of the parts, whichever block it is, and leaves the board as it was.
  static KILN_DEVICE bool join_parts(const Arguments& arguments, i64 vector, u32 part, bool is_last,
                                     Total& total) {
    __shared__ bool is_joining;
    u64* slots = arguments.board + arguments.batch + vector * arguments.parts * Team::words;
    if (threadIdx.x == 0) {
      // No rank or index is large enough to be changed on the way.
      const Words words = bit_cast<Words>(total);
#pragma unroll
      for (int i = 0; i < Team::words; ++i)
        store_atomically<Scope::device>(slots + part * Team::words + i,
                                        Signal<f64>::of(words.elements[i]).words[0]);
      if (is_last) store_atomically<Scope::device>(arguments.board + vector, Signal<f64>::not_yet);
      is_joining = is_last;
    }
    __syncthreads();
    if (!any_lane(is_joining)) return false;
    total = {};
    for (u32 other = threadIdx.x; any_lane(other < arguments.parts); other += Threads)
      total = Policy::combine(total, take(slots + other * Team::words, other < arguments.parts));
    total = Team::share(total);
    return true;
  }

  /// The wave waits as one, or the shuffles after it would be slow.
  static KILN_DEVICE Total take(u64* slot, bool exists) {
    Signal<f64> signals[Team::words]{};
    do {
#pragma unroll
      for (int i = 0; i < Team::words; ++i)
        if (exists) signals[i].words[0] = load_atomically<Scope::device>(slot + i);
    } while (any_lane(Signal<f64>::is_any_missing(signals)));
    Words words;
#pragma unroll
    for (int i = 0; i < Team::words; ++i) {
      words.elements[i] = signals[i].value();
      if (exists) store_atomically<Scope::device>(slot + i, Signal<f64>::not_yet);
    }
    return bit_cast<Total>(words);
  }

  static KILN_DEVICE void deliver(const Arguments& arguments, i64 vector, const Total& total) {
    auto result = Policy::finish(total);
    if (arguments.is_mailed) {
      post(static_cast<u64*>(arguments.results), result);
    } else if (!Policy::gives_index || !arguments.has_narrow_indices) {
      static_cast<decltype(result)*>(arguments.results)[vector] = result;
    } else if constexpr (Policy::gives_index) {
      static_cast<int*>(arguments.results)[vector] = static_cast<int>(result);
    }
  }
};

}  // namespace kiln::reduce_kernels
