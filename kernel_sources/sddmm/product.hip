// SDDMM. A wave locates a run of entries, works out their dot products, and stores them.
#pragma once

#include "sddmm/dots.hip"
#include "sddmm/strips.hip"

namespace kiln::sddmm_kernels {

/// A wave lives for only a few hundred instructions, so what a call does not use is left out of the kernel.
template <class Format, class Products, bool Batched, bool Sliced, bool Prefetches>
class Product {
  using Index = typename Format::Index;
  using Entry = Position<Index>;
  using Element = typename Products::Element;
  using Sum = typename Products::Sum;

  enum : int { per_wave = Products::per_wave };
  enum : int { per_lane = Products::per_lane };

 public:
  using Arguments = ProductArguments;
  enum : int { threads = Products::waves * wave_size };

  static KILN_DEVICE void run(const Arguments& arguments) {
    const unsigned wave = blockIdx.x * Products::waves + wave_in_block();
    if constexpr (Prefetches) prefetch_shares(arguments);
    const Pattern& pattern = arguments.pattern;
    const i64 batch = Batched ? arguments.first_batch + blockIdx.y : 0;
    const i64 first = arguments.first_block * (Products::waves * per_wave) + i64{wave} * per_wave;
    if (first >= pattern.entries) return;
    const int count = static_cast<int>(least<i64>(pattern.entries - first, per_wave));
    const Format format(pattern, batch, first, count);
    Entry entries[per_lane];
    bool is_real[per_lane];
    locate(pattern, format, count, entries, is_real);

    const Sum alpha = read_scalar<Sum>(arguments.alpha);
    const Sum beta = read_scalar<Sum>(arguments.beta);
    const bool has_product = arguments.k > 0 && !equals(alpha, 0);
    if (!has_product && equals(beta, 1)) return;
    Sum sums[per_lane]{};
    if (has_product) Products::multiply(arguments, batch, count, entries, sums);
    if (Sliced && !finish_slice(arguments, batch * pattern.entries + first, is_real, sums)) return;

    const Sum factor = select(has_product, alpha, Sum{});
#pragma unroll
    for (Sum& sum : sums) sum = factor * conjugate_if(arguments.conjugate_sum, sum);
    if (sizeof(Element) == 2 && arguments.has_wide_values) {
      store(of_batch<Sum>(arguments.values, batch), format, is_real, sums, beta);
    } else {
      store(of_batch<Element>(arguments.values, batch), format, is_real, sums, beta);
    }
  }

 private:
  /// Each round of a wave waits for its slowest load, so even a few from memory would set the pace.
  static KILN_DEVICE void prefetch_shares(const Arguments& arguments) {
    const bool is_own = threadIdx.x >= streamed_arrays;
    // Nobody comes before the first blocks, so they fetch their own as well.
    if (threadIdx.x >= (blockIdx.x < arguments.lead ? 2 : 1) * streamed_arrays) return;
    const Streamed& array = arguments.streamed[threadIdx.x % streamed_arrays];
    const u64 start = u64{blockIdx.x + (is_own ? 0 : arguments.lead)} * array.share;
    if (start < array.bytes)
      prefetch({static_cast<const char*>(array.first) + start,
                static_cast<unsigned>(least<u64>(array.bytes - start, array.share))});
  }

  /// Padding is pointed at a vector that exists, so that the loads need no branch.
  static KILN_DEVICE void locate(const Pattern& pattern, const Format& format, int count,
                                 Entry (&entries)[per_lane], bool (&is_real)[per_lane]) {
#pragma unroll
    for (int i = 0; i < per_lane; ++i) entries[i] = format.position(least(slot(i), count - 1));
#pragma unroll
    for (int i = 0; i < per_lane; ++i) {
      const Entry entry = entries[i].from_zero(pattern);
      is_real[i] = slot(i) < count && entry.is_inside(pattern);
      entries[i] = {least(entry.row, static_cast<Index>(pattern.rows - 1)),
                    least(entry.column, static_cast<Index>(pattern.columns - 1))};
    }
  }

  /// Adds the sums of the earlier slices of k, and says whether they are now whole.
  static KILN_DEVICE bool finish_slice(const Arguments& arguments, i64 first, const bool (&is_real)[per_lane],
                                       Sum (&sums)[per_lane]) {
    if (arguments.is_first_slice && arguments.is_last_slice) return true;
    Sum* partial_sums = static_cast<Sum*>(arguments.partial_sums) + first;
#pragma unroll
    for (int i = 0; i < per_lane; ++i)
      if (is_real[i] && !arguments.is_first_slice) sums[i] = sums[i] + partial_sums[slot(i)];
    if (arguments.is_last_slice) return true;
#pragma unroll
    for (int i = 0; i < per_lane; ++i)
      if (is_real[i]) partial_sums[slot(i)] = sums[i];
    return false;
  }

  template <class Value>
  static KILN_DEVICE void store(const Value* values, const Format& format, const bool (&is_real)[per_lane],
                                Sum (&results)[per_lane], Sum beta) {
    if (!equals(beta, 0)) {
#pragma unroll
      for (int i = 0; i < per_lane; ++i)
        if (is_real[i]) results[i] = multiply_add(beta, as<Sum>(values[format.place(slot(i))]), results[i]);
    }
#pragma unroll
    for (int i = 0; i < per_lane; ++i)
      if (is_real[i]) const_cast<Value*>(values)[format.place(slot(i))] = as<Value>(results[i]);
  }
};

}  // namespace kiln::sddmm_kernels
