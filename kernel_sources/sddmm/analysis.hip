// Checks every index of a pattern, and estimates from a sample how local its columns are.
#pragma once

#include "common/lanes.hip"
#include "sddmm/coo.hip"

namespace kiln::sddmm_kernels {

template <class Index, int Threads>
struct Analysis {
  using Arguments = AnalysisArguments;
  static constexpr int threads = Threads;
  static constexpr i64 most_samples = 4096;

  static KILN_DEVICE void add(u64* total, u64 value) {
    value = LaneGroup<wave_size>::sum(value);
    if (LaneGroup<wave_size>::lane() == 0 && value != 0) atomicAdd(total, value);
  }

  static KILN_DEVICE void check_entries(const CooPattern& pattern, PatternTotals& totals) {
    u64 row_runs = 0;
    u64 first_bad_entry = 0;
    for (i64 entry = grid_thread(); entry < pattern.entries; entry += grid_threads()) {
      const auto position = Position<Index>::read(pattern, entry);
      if (position.is_padding()) continue;
      if (first_bad_entry == 0 && !position.from_zero(pattern).is_inside(pattern))
        first_bad_entry = pattern.entries - entry;
      if (entry == 0 || Position<Index>::read(pattern, entry - 1).row != position.row) ++row_runs;
    }
    if (first_bad_entry != 0) atomicMax(&totals.first_bad_entry, first_bad_entry);
    add(&totals.row_runs, row_runs);
  }

  static KILN_DEVICE bool is_reused(const CooPattern& pattern, i64 entry) {
    const auto* columns = static_cast<const Index*>(pattern.column_indices);
    int matches = 0;
#pragma unroll 16
    for (i64 earlier = entry < reuse_window ? 0 : entry - reuse_window; earlier < entry; ++earlier)
      matches += static_cast<int>(columns[earlier] == columns[entry]);
    return matches > 0;
  }

  static KILN_DEVICE u64 distance_bits(const CooPattern& pattern, Position<Index> position) {
    const double slope = static_cast<double>(pattern.columns) / static_cast<double>(pattern.rows);
    const i64 diagonal = static_cast<i64>(static_cast<double>(position.row) * slope);
    const i64 distance = static_cast<i64>(position.column) - diagonal;
    return 64 - __clzll(distance < 0 ? -distance : distance);
  }

  static KILN_DEVICE void sample_entries(const CooPattern& pattern, PatternTotals& totals) {
    const i64 spacing = (pattern.entries + most_samples - 1) / most_samples;
    u64 samples = 0;
    u64 reused = 0;
    u64 bits = 0;
    for (i64 sample = grid_thread(); sample < most_samples; sample += grid_threads()) {
      // An even spacing could meet the same place in every row of a mesh.
      const i64 entry = sample * spacing + (sample * 2654435761LL >> 8) % spacing;
      const auto position = Position<Index>::read(pattern, entry, entry < pattern.entries).from_zero(pattern);
      if (!position.is_inside(pattern)) continue;
      ++samples;
      reused += static_cast<u64>(is_reused(pattern, entry));
      bits += distance_bits(pattern, position);
    }
    add(&totals.samples, samples);
    add(&totals.reused_samples, reused);
    add(&totals.distance_bits, bits);
  }

  static KILN_DEVICE void run(const Arguments& arguments) {
    check_entries(arguments.pattern, *arguments.totals);
    sample_entries(arguments.pattern, *arguments.totals);
  }
};

}  // namespace kiln::sddmm_kernels
