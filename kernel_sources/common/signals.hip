// Values that are their own ready flags. A word of all ones means "not yet", and no number is sent as that.
//
// A word is read and written by one atomic access, and a complex number is two words that each say for
// themselves whether they have arrived. As a word is the whole message, it needs no fence on either side.
#pragma once

#include "common/conversions.hip"

namespace kiln {

/// Who may wait for a word. One of block scope lies in shared memory.
enum class Scope { block, device };

template <Scope Reach, class Word>
KILN_DEVICE Word load_atomically(const Word* address) {
#ifdef KILN_EMULATOR
  kiln_emulator_host->poll();
  // A thread that reads many values which have arrived is not stuck.
  if (*address != ~Word{0}) kiln_emulator_host->publish();
  return *address;
#elif defined(__CUDACC_RTC__)
  Word word;
  if constexpr (Reach == Scope::block) {
    word = *static_cast<const volatile Word*>(address);
  } else if constexpr (sizeof(Word) == 4) {
    asm volatile("ld.relaxed.gpu.b32 %0, [%1];" : "=r"(word) : "l"(address));
  } else {
    asm volatile("ld.relaxed.gpu.b64 %0, [%1];" : "=l"(word) : "l"(address));
  }
  return word;
#else
  return __hip_atomic_load(address, __ATOMIC_RELAXED,
                           Reach == Scope::block ? __HIP_MEMORY_SCOPE_WORKGROUP : __HIP_MEMORY_SCOPE_AGENT);
#endif
}

template <Scope Reach, class Word>
KILN_DEVICE void store_atomically(Word* address, Word word) {
#ifdef KILN_EMULATOR
  *address = word;
  kiln_emulator_host->publish();
  // Lets a reader see one part of a value without the next.
  kiln_emulator_host->poll();
#elif defined(__CUDACC_RTC__)
  if constexpr (Reach == Scope::block) {
    *static_cast<volatile Word*>(address) = word;
  } else if constexpr (sizeof(Word) == 4) {
    asm volatile("st.relaxed.gpu.global.b32 [%0], %1;" : : "l"(__cvta_generic_to_global(address)), "r"(word));
  } else {
    asm volatile("st.relaxed.gpu.global.b64 [%0], %1;" : : "l"(__cvta_generic_to_global(address)), "l"(word));
  }
#else
  __hip_atomic_store(address, word, __ATOMIC_RELAXED,
                     Reach == Scope::block ? __HIP_MEMORY_SCOPE_WORKGROUP : __HIP_MEMORY_SCOPE_AGENT);
#endif
}

/// Leaves the compute unit to other waves for about this long.
template <int Nanoseconds>
KILN_DEVICE void back_off() {
#ifdef __CUDACC_RTC__
  if constexpr (Nanoseconds > 0) asm volatile("nanosleep.u32 %0;" : : "n"(Nanoseconds));
#elif !defined(KILN_EMULATOR)
  // Its unit is 64 cycles.
  if constexpr (Nanoseconds > 0) __builtin_amdgcn_s_sleep((Nanoseconds + 31) / 32);
#endif
}

template <class T>
struct Signal {
  enum : int { parts = is_complex<T> ? 2 : 1 };
  using Real = RealOf<T>;
  using Word = BitsOf<Real>;
  static constexpr Word not_yet = ~Word{0};

  Word words[parts];

  static KILN_DEVICE Signal of(T value) {
    if constexpr (is_complex<T>) {
      return {{word_of(value.real), word_of(value.imaginary)}};
    } else {
      return {{word_of(value)}};
    }
  }

  /// The upper half of a word is enough to tell, so the test of many words is one maximum.
  template <int Count>
  static KILN_DEVICE bool is_any_missing(const Signal (&signals)[Count]) {
    u32 highest = 0;
#pragma unroll
    for (int i = 0; i < Count * parts; ++i)
      highest = greatest(highest, upper_half(signals[i / parts].words[i % parts]));
    return highest == ~0U;
  }

  KILN_DEVICE T value() const {
    if constexpr (is_complex<T>) {
      return {bit_cast<Real>(words[0]), bit_cast<Real>(words[1])};
    } else {
      return bit_cast<Real>(words[0]);
    }
  }

 private:
  enum : int { lower_bits = 8 * (sizeof(Word) - 4) };

  static KILN_DEVICE u32 upper_half(Word word) { return static_cast<u32>(word >> lower_bits); }

  /// What would look missing is a NaN, and is sent as another one.
  static KILN_DEVICE Word word_of(Real number) {
    const Word word = bit_cast<Word>(number);
    return Word{least(upper_half(word), ~1U)} << lower_bits | (word & ((Word{1} << lower_bits) - 1));
  }
};

}  // namespace kiln
