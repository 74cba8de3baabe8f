// Parts of A or B in shared memory, and their way there.
#pragma once

#include "common/packs.hip"

namespace kiln::bsrmm_kernels {

/// `Lines` rows of A or columns of B for `Length` values of k, in the order that they have in global memory.
/// `Pitch` parts the lines, or else the groups of `Depth` values of k, so that lanes meet different banks.
template <class T, bool AlongK, int Lines, int Length, int Depth, int Pitch>
struct alignas(16) Panel {
  T elements[(AlongK ? Lines : Length / Depth) * Pitch];

  static KILN_DEVICE unsigned offset(unsigned line, unsigned k) {
    return AlongK ? line * Pitch + k : k / Depth * Pitch + k % Depth * Lines + line;
  }

  /// One thread's share of copying a panel, in runs of elements.
  template <int Threads, int Run, int Alignment>
  class Copy {
   public:
    /// `start_of(line, k)` is the part of a source's address that is the same in every round.
    template <class StartOf>
    KILN_DEVICE explicit Copy(StartOf start_of) {
      for_each([&](int pass, unsigned line, unsigned k) {
        if (pass == 0) first_target_ = pinned(offset(line, k));
        starts_[pass] = start_of(static_cast<int>(line), k);
      });
    }

    template <class Exists, class OffsetOf>
    KILN_DEVICE void start(Panel& panel, Exists exists, OffsetOf offset_of) const {
      for_each([&](int pass, unsigned line, unsigned k) {
        constexpr unsigned step = Threads / across;
        constexpr bool is_even = Threads % across == 0 && (AlongK || step % Depth == 0);
        T* target = is_even
                        ? panel.elements + first_target_ + pass * (AlongK ? offset(step, 0) : offset(0, step))
                        : panel.elements + offset(line, k);
        Access<T, Run, Alignment>::start_copy(target, starts_[pass] + offset_of(k), exists(k));
      });
    }

   private:
    enum : unsigned { across = (AlongK ? Length : Lines) / Run };
    enum : unsigned { runs = Lines * Length / Run };

    template <class Visit>
    static KILN_DEVICE void for_each(Visit visit) {
#pragma unroll
      for (unsigned first = 0; first < runs; first += Threads) {
        if (first + Threads > runs && first + threadIdx.x >= runs) break;
        // Written so that the compiler sees what the passes have in common.
        const unsigned inner = (Threads % across == 0 ? threadIdx.x : first + threadIdx.x) % across * Run;
        const unsigned outer =
            Threads % across == 0 ? first / across + threadIdx.x / across : (first + threadIdx.x) / across;
        visit(first / Threads, AlongK ? outer : inner, AlongK ? inner : outer);
      }
    }

    const T* starts_[(runs - 1) / Threads + 1]{};
    unsigned first_target_ = 0;
  };
};

}  // namespace kiln::bsrmm_kernels
