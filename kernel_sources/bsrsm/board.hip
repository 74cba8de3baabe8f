// Where a solved strip is left for the rows that wait for it.
#pragma once

#include "bsrsm/arguments.hpp"
#include "common/signals.hip"

namespace kiln::bsrsm_kernels {

/// A lane's view of one group of columns. Slots are in the order of tasks, and hold `Values` values for each
/// of `Lanes` lanes.
template <class T, int Values, int Lanes, Exchange Way>
class Board {
 public:
  using Word = typename Signal<T>::Word;
  enum : int { slot_words = Values * Signal<T>::parts * Lanes };

  struct Reading {
    Signal<T> signals[Values];

    KILN_DEVICE bool is_incomplete() const { return Signal<T>::is_any_missing(signals); }
  };

  /// Shared memory holds the slots from `first_shared` on.
  KILN_DEVICE Board(Word* global, u32 first_shared, int lane)
      : global_(global), first_shared_(first_shared), lane_(lane) {}

  /// For the whole thread block, between two barriers.
  static KILN_DEVICE void clear_shared(u32 slots) {
    for (u32 word = threadIdx.x; word < slots * slot_words; word += blockDim.x)
      dynamic_shared<Word>()[word] = Signal<T>::not_yet;
  }

  /// Where a lane publishes. It is worked out before the wait.
  struct Destination {
    Word* shared;
    Word* global;
  };

  KILN_DEVICE const Word* find(u32 slot) const {
    if constexpr (Way == Exchange::shared) return in_shared(slot);
    return settled(Way == Exchange::both && slot >= first_shared_ ? in_shared(slot) : in_global(slot));
  }

  KILN_DEVICE Destination destination(u32 slot) const {
    return {Way == Exchange::global ? nullptr : settled(in_shared(slot)),
            Way == Exchange::shared ? nullptr : settled(in_global(slot))};
  }

  static KILN_DEVICE Reading read(const Word* slot) {
    Reading reading;
#pragma unroll
    for (int i = 0; i < Values * parts; ++i)
      reading.signals[i / parts].words[i % parts] = load_atomically<reach>(slot + i * Lanes);
    return reading;
  }

  /// One word is read, which spares the cache while the wait is long.
  static KILN_DEVICE bool is_untouched(const Word* slot) {
    return load_atomically<reach>(slot) == Signal<T>::not_yet;
  }

  static KILN_DEVICE void publish(Destination slot, const T (&values)[Values]) {
    if constexpr (Way != Exchange::global) write<Scope::block>(slot.shared, values);
    if constexpr (Way != Exchange::shared) write<Scope::device>(slot.global, values);
  }

 private:
  enum : int { parts = Signal<T>::parts };
  static constexpr Scope reach = Way == Exchange::shared ? Scope::block : Scope::device;

  KILN_DEVICE Word* in_global(u32 slot) const { return global_ + u64{slot} * slot_words + lane_; }
  KILN_DEVICE Word* in_shared(u32 slot) const {
    return dynamic_shared<Word>() + (slot - first_shared_) * slot_words + lane_;
  }

  template <Scope Reach>
  static KILN_DEVICE void write(Word* slot, const T (&values)[Values]) {
#pragma unroll
    for (int i = 0; i < Values * parts; ++i)
      store_atomically<Reach>(slot + i * Lanes, Signal<T>::of(values[i / parts]).words[i % parts]);
  }

  Word* global_;
  u32 first_shared_;
  int lane_;
};

}  // namespace kiln::bsrsm_kernels
