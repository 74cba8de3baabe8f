// HIP's built-in names, for the host compiler.
#pragma once

#include "common/emulator_host.hpp"

// NOLINTBEGIN(bugprone-reserved-identifier): these are HIP's names.

#define __global__
#define __device__
#define __launch_bounds__(...)
// One copy is enough, because blocks run one at a time.
#define __shared__ static

inline const kiln::emulator::Host* kiln_emulator_host;

#define threadIdx (kiln_emulator_host->thread_index)
#define blockIdx (kiln_emulator_host->block_index)
#define blockDim (kiln_emulator_host->block_size)
#define gridDim (kiln_emulator_host->grid_size)

inline void __syncthreads() { kiln_emulator_host->sync_block(); }
inline void __syncwarp() { kiln_emulator_host->sync_wave(); }
inline unsigned long long __ballot(int condition) { return kiln_emulator_host->ballot(condition != 0); }
inline int __popcll(unsigned long long value) { return __builtin_popcountll(value); }
inline int __clzll(long long value) { return value == 0 ? 64 : __builtin_clzll(value); }

template <class T>
T __shfl_xor(T value, int mask) {
  unsigned long long bits = 0;
  static_assert(sizeof(T) <= sizeof(bits), "a shuffle moves at most 8 bytes");
  __builtin_memcpy(&bits, &value, sizeof(T));
  bits = kiln_emulator_host->shuffle_xor(bits, mask);
  __builtin_memcpy(&value, &bits, sizeof(T));
  return value;
}

// NOLINTEND(bugprone-reserved-identifier)

namespace kiln::emulator {

template <class T, class Update>
T update_atomically(T* address, Update update) {
  kiln_emulator_host->poll();
  const T old = *address;
  *address = update(old);
  if (*address != old) kiln_emulator_host->publish();
  return old;
}

template <auto Kernel>
struct Caller;

template <class Arguments, void (*Kernel)(Arguments)>
struct Caller<Kernel> {
  static void run(const void* arguments) { Kernel(*static_cast<const Arguments*>(arguments)); }
  static constexpr Entry entry{&kiln_emulator_host, run, sizeof(Arguments)};
};

}  // namespace kiln::emulator

template <class T>
T atomicAdd(T* address, T value) {
  return kiln::emulator::update_atomically(address, [=](T old) { return old + value; });
}

template <class T>
T atomicMax(T* address, T value) {
  return kiln::emulator::update_atomically(address, [=](T old) { return old < value ? value : old; });
}

template <class T>
T atomicMin(T* address, T value) {
  return kiln::emulator::update_atomically(address, [=](T old) { return value < old ? value : old; });
}

#define KILN_EMULATOR_ENTRY(name)                                                                     \
  extern "C" __attribute__((visibility("default"))) const kiln::emulator::Entry kiln_emulator_entry = \
      kiln::emulator::Caller<name>::entry;
