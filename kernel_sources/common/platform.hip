// The basics that differ between vendors. Only files in this folder test a vendor's macro.
#pragma once

#ifdef KILN_EMULATOR
#include "common/emulator.hip"
#endif

#define KILN_DEVICE __device__ inline __attribute__((always_inline))

// Defines the entry point `name` for a struct with `Arguments`, `threads` and `run`.
#define KILN_KERNEL(name, ...)                                         \
  using name##_kernel = __VA_ARGS__;                                   \
  extern "C" __global__ void __launch_bounds__(name##_kernel::threads) \
      name(const name##_kernel::Arguments arguments) {                 \
    name##_kernel::run(arguments);                                     \
  }

// A class's integer constants are enumerators in device code. NVRTC gives each constexpr variable a place in
// device memory, used or not, and the driver spends about 4 us on each whenever it loads the kernel.
namespace kiln {

using i64 = long long;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

constexpr int wave_size = KILN_WAVE_SIZE;

template <bool Condition, class IfTrue, class IfFalse>
struct Chosen {
  using Type = IfTrue;
};

template <class IfTrue, class IfFalse>
struct Chosen<false, IfTrue, IfFalse> {
  using Type = IfFalse;
};

/// std::conditional_t, which hipRTC lacks.
template <bool Condition, class IfTrue, class IfFalse>
using Choose = typename Chosen<Condition, IfTrue, IfFalse>::Type;

template <class T>
KILN_DEVICE T least(T a, T b) {
  return a < b ? a : b;
}

template <class T>
KILN_DEVICE T greatest(T a, T b) {
  return a < b ? b : a;
}

KILN_DEVICE double square_root(double value) {
#ifdef KILN_EMULATOR
  return __builtin_sqrt(value);
#else
  return sqrt(value);
#endif
}

/// The same value, which the compiler now keeps in a register. NVIDIA's would rather work it out again in a
/// loop.
KILN_DEVICE unsigned pinned(unsigned value) {
#ifdef __CUDACC_RTC__
  asm("" : "+r"(value));
#endif
  return value;
}

/// In one instruction. NVIDIA's compiler would widen a factor before a loop, and then multiply all 64 bits.
template <class Left, class Right>
KILN_DEVICE u64 wide_product(Left left, Right right) {
#ifdef __CUDACC_RTC__
  if constexpr (sizeof(Left) == 4 && sizeof(Right) == 4) {
    u64 product;
    asm("mul.wide.u32 %0, %1, %2;" : "=l"(product) : "r"(left), "r"(right));
    return product;
  }
#endif
  return u64{left} * right;
}

/// For an address in global memory.
template <class T>
KILN_DEVICE const T* pinned(const T* address) {
#ifdef __CUDACC_RTC__
  u64 global = __cvta_generic_to_global(address);
  asm("" : "+l"(global));
  address = static_cast<const T*>(__cvta_global_to_generic(global));
#elif !defined(KILN_EMULATOR)
  // hipRTC cannot tell for one that was read from memory, and a load that may be of LDS delays those that
  // are.
  address = (const T*)(const __attribute__((address_space(1))) T*)reinterpret_cast<u64>(address);
#endif
  return address;
}

/// The same value, worked out by here and looked at no sooner, so that neither moves across a wait.
template <class Real>
KILN_DEVICE Real settled(Real value) {
#ifdef __CUDACC_RTC__
  if constexpr (sizeof(Real) == 4) {
    asm volatile("" : "+f"(value));
  } else {
    asm volatile("" : "+d"(value));
  }
#elif !defined(KILN_EMULATOR)
  asm volatile("" : "+v"(value));
#endif
  return value;
}

KILN_DEVICE u64 settled(u64 value) {
#ifdef __CUDACC_RTC__
  asm volatile("" : "+l"(value));
#endif
  return value;
}

template <class T>
KILN_DEVICE T* settled(T* address) {
#ifdef __CUDACC_RTC__
  asm volatile("" : "+l"(address));
#endif
  return address;
}

#if !defined(__CUDACC_RTC__) && !defined(KILN_EMULATOR)
/// HIP's shuffle sends addresses through the LDS unit. A known mask needs no address, and a small one no
/// trip.
KILN_DEVICE int exchange_word(int word, int mask) {
  constexpr int all = 0xf;
  switch (__builtin_constant_p(mask) ? mask : 0) {
    case 1:
      return __builtin_amdgcn_update_dpp(0, word, 0b10'11'00'01, all, all, true);
    case 2:
      return __builtin_amdgcn_update_dpp(0, word, 0b01'00'11'10, all, all, true);
    case 4:
      return __builtin_amdgcn_ds_swizzle(word, 4 << 10 | 0x1f);
    case 8:
      return __builtin_amdgcn_ds_swizzle(word, 8 << 10 | 0x1f);
    case 16:
      return __builtin_amdgcn_ds_swizzle(word, 16 << 10 | 0x1f);
    default:
      return __shfl_xor(word, mask);
  }
}
#endif

/// The value held by the lane whose number differs by `mask`. Every lane of the wave must call it.
template <class T>
KILN_DEVICE T shuffle_xor(T value, int mask) {
#ifdef __CUDACC_RTC__
  return __shfl_xor_sync(~0U, value, mask);
#elif defined(KILN_EMULATOR)
  return __shfl_xor(value, mask);
#else
  int words[(sizeof(T) + 3) / 4]{};
  __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
  for (int& word : words) word = exchange_word(word, mask);
  __builtin_memcpy(&value, words, sizeof(T));
  return value;
#endif
}

/// A bit for each lane in which it holds. Every lane of the wave must call it.
KILN_DEVICE u64 ballot(bool condition) {
#ifdef __CUDACC_RTC__
  return __ballot_sync(~0U, condition);
#else
  return __ballot(condition ? 1 : 0);
#endif
}

/// Whether it holds in any lane. Every lane of the wave must call it.
KILN_DEVICE bool any_lane(bool condition) {
#ifdef __CUDACC_RTC__
  return __any_sync(~0U, condition);
#else
  // On waves of 64, the __any of hipRTC 5 hears only the first 32 lanes.
  return ballot(condition) != 0;
#endif
}

/// The wave's place in its thread block. Once NVIDIA's assembler can see that the lanes agree on it, it stops
/// guarding each later vote and shuffle against their having parted. Every lane must call it.
KILN_DEVICE unsigned wave_in_block() {
#ifdef __CUDACC_RTC__
  return __shfl_sync(~0U, threadIdx.x / wave_size, 0);
#else
  return threadIdx.x / wave_size;
#endif
}

KILN_DEVICE unsigned count_bits(u64 bits) { return __popcll(bits); }

/// Orders shared-memory accesses among the lanes of a wave, which need not run in lockstep.
KILN_DEVICE void sync_wave() {
#if defined(__CUDACC_RTC__) || defined(KILN_EMULATOR)
  __syncwarp();
#else
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
#endif
}

/// Reads a flag that another block publishes, and makes what that block wrote before it visible.
KILN_DEVICE int load_acquire(const int* flag) {
#ifdef KILN_EMULATOR
  kiln_emulator_host->poll();
  return *flag;
#elif defined(__CUDACC_RTC__)
  int value;
  asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(value) : "l"(flag) : "memory");
  return value;
#else
  return __hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_AGENT);
#endif
}

KILN_DEVICE void store_release(int* flag, int value) {
#ifdef KILN_EMULATOR
  *flag = value;
  kiln_emulator_host->publish();
#elif defined(__CUDACC_RTC__)
  asm volatile("st.release.gpu.s32 [%0], %1;" : : "l"(flag), "r"(value) : "memory");
#else
  __hip_atomic_store(flag, value, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_AGENT);
#endif
}

/// The shared memory whose size the launch gave, aligned to 16 bytes.
template <class T>
KILN_DEVICE T* dynamic_shared() {
#ifdef KILN_EMULATOR
  return static_cast<T*>(kiln_emulator_host->dynamic_shared);
#else
  extern __shared__ __attribute__((aligned(16))) unsigned char dynamic_shared_bytes[];
  return reinterpret_cast<T*>(dynamic_shared_bytes);
#endif
}

KILN_DEVICE i64 grid_thread() { return i64{blockIdx.x} * blockDim.x + threadIdx.x; }
KILN_DEVICE i64 grid_threads() { return i64{gridDim.x} * blockDim.x; }

}  // namespace kiln
