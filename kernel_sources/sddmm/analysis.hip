// Checks every index of a pattern, and estimates from a sample how local its columns are.
#pragma once

#include "sddmm/formats.hip"

namespace kiln::sddmm_kernels {

template <class Format>
class Analysis {
  using Index = typename Format::Index;
  using Entry = Position<Index>;
  using Wave = LaneGroup<wave_size>;

  enum : i64 { most_samples = 2048 };
  enum : int { per_lane = reuse_window / wave_size };

 public:
  using Arguments = AnalysisArguments;
  enum : int { threads = analysis_threads };

  static KILN_DEVICE void run(const Arguments& arguments) {
    PatternTotals own{};
#pragma unroll 1
    for (i64 batch = blockIdx.y; batch < arguments.batches; batch += gridDim.y) {
      if constexpr (Format::has_offsets) check_offsets(arguments, batch, own);
      check_entries(arguments, batch, own);
    }
    sample_entries(arguments.pattern, own);

    PatternTotals& totals = *arguments.totals;
    if (own.first_bad_entry != 0) atomicMax(&totals.first_bad_entry, own.first_bad_entry);
    if (own.first_bad_offset != 0) atomicMax(&totals.first_bad_offset, own.first_bad_offset);
    if (Wave::lane() != 0) return;
    add(totals.entries, own.entries);
    add(totals.row_runs, own.row_runs);
    add(totals.samples, own.samples);
    add(totals.reused_samples, own.reused_samples);
    add(totals.distance_bits, own.distance_bits);
  }

 private:
  static KILN_DEVICE void add(u64& total, u64 value) {
    if (value != 0) atomicAdd(&total, value);
  }

  static KILN_DEVICE void check_offsets(const Arguments& arguments, i64 batch, PatternTotals& own) {
    const Pattern& pattern = arguments.pattern;
    const auto* offsets = of_batch<typename Format::Offset>(pattern.row_indices, batch);
#pragma unroll 1
    for (i64 row = grid_thread(); row <= pattern.rows; row += grid_threads()) {
      const u64 offset = offsets[row];
      const bool is_good =
          row == 0 ? offset == static_cast<u64>(pattern.base)
                   : offset >= offsets[row - 1] && offset <= static_cast<u64>(pattern.entries + pattern.base);
      if (!is_good)
        own.first_bad_offset =
            greatest<u64>(own.first_bad_offset, (arguments.batches - batch) * (pattern.rows + 1) - row);
    }
  }

  static KILN_DEVICE bool is_padding(const Pattern& pattern, Entry entry) {
    return Format::has_offsets ? entry.from_zero(pattern).row == static_cast<Index>(pattern.rows)
                               : entry.has_negative();
  }

  static KILN_DEVICE void check_entries(const Arguments& arguments, i64 batch, PatternTotals& own) {
    const Pattern& pattern = arguments.pattern;
#pragma unroll 1
    for (i64 first = grid_thread() / wave_size * reuse_window; first < pattern.entries;
         first += grid_threads() * per_lane) {
      const int count = static_cast<int>(least<i64>(pattern.entries - first, reuse_window));
      // With the entry before, to tell whether the first starts a row.
      const int before = first == 0 ? 0 : 1;
      const Format format(pattern, batch, first - before, count + before);
#pragma unroll 2
      for (int i = 0; i < per_lane; ++i) {
        const int at = least(i * wave_size + Wave::lane(), count - 1) + before;
        const Entry entry = format.position(at);
        const bool starts_row = at == 0 || format.position(at - 1).row != entry.row;
        const bool is_real = i * wave_size + Wave::lane() < count && !is_padding(pattern, entry);
        if (is_real && !entry.from_zero(pattern).is_inside(pattern))
          own.first_bad_entry = greatest<u64>(
              own.first_bad_entry, (arguments.batches - batch) * pattern.entries - format.place(at));
        own.entries += count_lanes(is_real);
        own.row_runs += count_lanes(is_real && starts_row);
      }
    }
  }

  static KILN_DEVICE u64 distance_bits(const Pattern& pattern, Entry entry) {
    const double slope = static_cast<double>(pattern.columns) / static_cast<double>(pattern.rows);
    const i64 diagonal = static_cast<i64>(static_cast<double>(entry.row) * slope);
    const i64 distance = static_cast<i64>(entry.column) - diagonal;
    return 64 - __clzll(distance < 0 ? -distance : distance);
  }

  /// Of the first batch. A wave takes a sample, and every lane gets the totals.
  static KILN_DEVICE void sample_entries(const Pattern& pattern, PatternTotals& own) {
    const i64 spacing = (pattern.entries - 1) / most_samples + 1;
    const i64 waves = grid_threads() / wave_size;
#pragma unroll 1
    for (i64 sample = blockIdx.y * waves + grid_thread() / wave_size; sample < most_samples;
         sample += gridDim.y * waves) {
      // An even spacing could meet the same place in every row of a mesh.
      const i64 chosen = sample * spacing + ((sample * 2654435761LL >> 8) % 1024 * spacing >> 10);
      if (chosen >= pattern.entries) continue;
      const int earlier = static_cast<int>(least<i64>(chosen, reuse_window));
      const Format format(pattern, 0, chosen - earlier, earlier + 1);
      const Entry entry = format.position(earlier);
      bool is_reused = false;
#pragma unroll
      for (int i = 0; i < per_lane; ++i) {
        const int at = i * wave_size + Wave::lane();
        is_reused |= format.position(least(at, earlier)).column == entry.column && at < earlier;
      }
      is_reused = any_lane(is_reused);
      if (!entry.from_zero(pattern).is_inside(pattern)) continue;
      ++own.samples;
      own.reused_samples += static_cast<u64>(is_reused);
      own.distance_bits += distance_bits(pattern, entry.from_zero(pattern));
    }
  }
};

}  // namespace kiln::sddmm_kernels
