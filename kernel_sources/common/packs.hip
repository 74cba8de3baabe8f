// Wide accesses to consecutive elements, and copies to shared memory that run beside the thread.
#pragma once

#include "common/byte_range.hpp"
#include "common/conversions.hip"

namespace kiln {

/// The most elements, a power of two, that fit in `Bytes` and divide each of the `Counts`.
template <class T, int Bytes, int... Counts>
constexpr int widest = ((Bytes > sizeof(T) ? Bytes / sizeof(T) : 1) | ... | Counts) &
                       -((Bytes > sizeof(T) ? Bytes / sizeof(T) : 1) | ... | Counts);

/// Moves `Count` elements at an address that is aligned to their size, or to `Alignment` if that is less.
template <class T, int Count, int Alignment>
struct Access {
  enum : int { bytes = sizeof(T) * Count };
  enum : int { alignment = bytes < Alignment ? bytes : Alignment };
  using Values = Pack<T, Count, alignment>;
  /// Compilers split an access to many 16-bit members, but not one to words.
  enum : bool { by_words = sizeof(T) == 2 && Count > 1 };
  /// What is moved.
  using Raw = Choose<by_words, Pack<u32, (bytes + 3) / 4, (alignment > 4 ? alignment : 4)>, Values>;

  static KILN_DEVICE Values values_of(const Raw& raw) {
    if constexpr (by_words) {
      Values values;
#pragma unroll
      for (int i = 0; i < Count; i += 2)
        split_pair(raw.elements[i / 2], values.elements[i], values.elements[i + 1]);
      return values;
    } else {
      return raw;
    }
  }

  static KILN_DEVICE Raw raw_of(const Values& values) {
    if constexpr (by_words) {
      Raw raw;
#pragma unroll
      for (int i = 0; i < Count; i += 2)
        raw.elements[i / 2] = pair_of(values.elements[i], values.elements[i + 1]);
      return raw;
    } else {
      return values;
    }
  }

  static KILN_DEVICE Values load(const T* source) {
    const Raw raw = *reinterpret_cast<const Raw*>(source);
    return values_of(raw);
  }

  static KILN_DEVICE void store(T* destination, const Values& values) {
    *reinterpret_cast<Raw*>(destination) = raw_of(values);
  }

  /// From global to shared memory, or zeros if the source does not exist. See `await_copies`.
  static KILN_DEVICE void start_copy(T* destination, const T* source, bool exists) {
#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 800
    if constexpr (alignment >= 4) {
      const auto shared = static_cast<u32>(__cvta_generic_to_shared(destination));
      if constexpr (alignment == 16) {
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;"
                     :
                     : "r"(shared), "l"(source), "r"(exists ? 16 : 0));
      } else {
#pragma unroll
        for (int at = 0; at < bytes; at += alignment)
          asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;"
                       :
                       : "r"(shared + at), "l"(reinterpret_cast<const char*>(source) + at),
                         "n"(int{alignment}), "r"(exists ? alignment : 0));
      }
      return;
    }
#endif
    Values values{};
    if (exists) values = load(source);
    store(destination, values);
  }
};

#if defined(__CUDACC_RTC__) || defined(KILN_EMULATOR)
constexpr bool has_prefetch = true;
#else
// Even an empty loop over ranges in the arguments makes hipRTC forget that their pointers are global.
constexpr bool has_prefetch = false;
#endif

/// Starts the range on its way to the last-level cache, where the vendor has a means to. `threads` share the
/// work.
KILN_DEVICE void prefetch([[maybe_unused]] ByteRange range, [[maybe_unused]] unsigned thread,
                          [[maybe_unused]] unsigned threads) {
#ifdef __CUDACC_RTC__
  constexpr unsigned step = 64;
#pragma unroll 1
  for (unsigned at = thread * step; at < range.bytes; at += threads * step)
    asm volatile("prefetch.global.L2 [%0];" : : "l"(static_cast<const char*>(range.first) + at));
#endif
}

/// The same by one thread, for the whole 16-byte pieces of the range.
KILN_DEVICE void prefetch([[maybe_unused]] ByteRange range) {
#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 900
  const unsigned skipped = -static_cast<unsigned>(reinterpret_cast<u64>(range.first)) % 16;
  if (range.bytes >= skipped + 16)
    asm volatile("cp.async.bulk.prefetch.L2.global [%0], %1;"
                 :
                 : "l"(static_cast<const char*>(range.first) + skipped),
                   "r"((range.bytes - skipped) / 16 * 16));
#else
  prefetch(range, 0, 1);
#endif
}

/// With `Once`, caches that have a means to drop the line first.
template <bool Once, class Raw>
KILN_DEVICE void load_to(Raw& destination, const Raw* source) {
#ifdef __CUDACC_RTC__
  if constexpr (Once && alignof(Raw) == 16) {
    destination = bit_cast<Raw>(__ldcs(reinterpret_cast<const uint4*>(source)));
    return;
  }
#endif
  destination = *source;
}

/// Closes the group of copies that this thread has started since the last one.
KILN_DEVICE void end_copy_group() {
#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" : : : "memory");
#endif
}

/// Waits for all of this thread's groups but the latest `Pending`. Other threads need a barrier after it.
template <int Pending>
KILN_DEVICE void await_copies() {
#if defined(__CUDACC_RTC__) && __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" : : "n"(Pending) : "memory");
#endif
}

}  // namespace kiln
