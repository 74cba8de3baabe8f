// The rule follows what wins on Hopper for meshes, graphs and pruned layers.
#include "runtime/ops/bsrmm_default.hpp"

#include "runtime/support/error.hpp"
#include "runtime/support/rounding.hpp"

namespace kiln::ops::bsrmm {
namespace {

int power_of_two(std::int64_t at_least, int most) {
  return static_cast<int>(std::min<std::uint64_t>(std::bit_ceil(static_cast<std::uint64_t>(at_least)),
                                                  static_cast<unsigned>(most)));
}

class DefaultRule {
 public:
  DefaultRule(const Problem& problem, const Architecture& architecture)
      : problem_(problem), architecture_(architecture) {}

  Knobs knobs() const {
    std::vector<Knobs> wishes;
    if (is_bound_by_latency()) {
      wishes.push_back(small_scalar());
    } else if (wants_matrix()) {
      // With that many columns, the stages of an f64 tile leave room for too few waves.
      const bool is_wide_f64 = type_.datatype == kiln_datatype_f64_r && n_ >= 128 && dim_ % 4 == 0;
      if (dim_ * parts_ > 8 && !is_wide_f64)
        wishes.push_back(type_.is_16_bit() ? staged_16_bit() : staged_matrix());
      wishes.push_back(direct_matrix());
    }
    if (n_ > 8 && dim_ > 8) wishes.push_back(staged_scalar());
    wishes.push_back(n_ > 4 ? wide_scalar() : narrow_scalar());
    for (const Knobs& wish : wishes)
      if (const std::optional<Knobs> legal = nearest_legal(wish)) return *legal;
    fail(kiln_status_internal_error, "there is no bsrmm kernel for {}", operation().to_text(problem_));
  }

 private:
  /// By the fewest halvings.
  std::optional<Knobs> nearest_legal(const Knobs& wish) const {
    constexpr std::array shrinkable{&Knobs::unroll, &Knobs::split,        &Knobs::vector,
                                    &Knobs::rows,   &Knobs::column_lanes, &Knobs::columns};
    // Each candidate halves only the knob that made it and later ones, so none comes twice.
    std::vector<std::pair<Knobs, std::size_t>> candidates{{wish, 0}};
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      const auto [knobs, first] = candidates[i];
      if (Tiling::is_legal(problem_, knobs, architecture_)) return knobs;
      for (std::size_t knob = first; knob < shrinkable.size(); ++knob)
        if (knobs.*shrinkable[knob] > 1) candidates.emplace_back(knobs, knob).first.*shrinkable[knob] /= 2;
    }
    return std::nullopt;
  }

  bool wants_matrix() const {
    if (n_ <= 4 || !architecture_.has_proven_matrix_tile()) return false;
    if (type_.is_16_bit()) return dim_ > 4;
    if (!architecture_.has_fast_f64_matrix_tile() || (n_ == 8 && dim_ < 8)) return false;
    // A block that leaves much of an instruction empty needs long rows to gain.
    if (dim_ * parts_ >= 7) return true;
    const int least_dim = rows_ < many_rows_ && n_ >= 32 ? 3 : 5;
    return type_.datatype == kiln_datatype_f64_r && row_length_ >= 64 && dim_ >= least_dim;
  }

  /// So little work that the longest chain of loads, and the fetching of the code, set the time.
  bool is_bound_by_latency() const {
    const std::int64_t busy = architecture_.busy_threads();
    if (!has_few_outputs(problem_, architecture_) || outputs() * row_length_ * dim_ > busy * 1024)
      return false;
    return !(type_.is_16_bit() && wants_matrix()) && (n_ > 4 || outputs() <= busy / 16);
  }

  std::int64_t outputs() const { return rows_ * dim_ * n_; }

  /// A row in one round if it fits a wave, and the smallest tile whose threads all run at once.
  Knobs small_scalar() const {
    const int vector = piece(40);
    const int split = power_of_two(divide_up(row_length_ * dim_, vector), 32);
    const int tile = power_of_two(divide_up(outputs() * split, architecture_.busy_threads()), 16);
    const int rows = std::min(power_of_two(dim_, 4), tile);
    return {.rows = rows, .columns = std::min({n_, tile / rows, 4}), .split = split, .vector = vector};
  }

  /// The widest access or, if that does not divide it, all of a row that has at most `most_bytes`.
  int piece(int most_bytes) const {
    const bool takes_all = dim_ % widest_ != 0 && dim_ * type_.bytes <= most_bytes;
    return takes_all ? power_of_two(dim_, 8) : widest_;
  }

  /// Many short rows of small blocks, among which a few long ones are to be expected.
  bool is_like_graph() const { return rows_ >= many_rows_ && row_length_ <= 16 && dim_ <= 4; }

  int narrow_split(int vector) const {
    if (dim_ >= 16) return n_ == 1 ? 32 : 16;
    if (dim_ <= 4 && rows_ < many_rows_) return rows_ <= few_rows_ ? 32 : 16;
    if (is_like_graph()) return dim_ == 1 ? 8 : 16;
    if (n_ > 1 || dim_ <= 2 || row_length_ <= 16) return 8;
    return row_length_ * dim_ >= 128 * std::int64_t{vector} ? 32 : 16;
  }

  Knobs narrow_scalar() const {
    const bool has_tall_tile = n_ == 1 ? dim_ % 2 == 1 : dim_ * 4 / type_.bytes >= 8;
    const int vector = piece(n_ == 1 ? 24 : 40);
    return {.threads = dim_ == 1 ? 256 : 128,
            .rows = power_of_two(dim_, has_tall_tile && has_spare_registers_ ? 8 : 4),
            .columns = n_,
            .split = narrow_split(vector),
            .vector = vector,
            .unroll = dim_ == 1 ? 2 : 1};
  }

  int wide_split() const {
    if ((is_like_graph() && n_ < 128) || (rows_ <= few_rows_ && n_ <= 32)) return 4;
    return n_ >= 128 && rows_ >= many_rows_ && !is_like_graph() && dim_ > 2 ? 1 : 2;
  }

  Knobs wide_scalar() const {
    // A column of B gives such a block less than a sector, or a piece that straddles two.
    const bool wastes_loads = dim_ == 1 || (dim_ % 2 == 1 && dim_ < 8 && n_ >= 128 && rows_ >= many_rows_);
    const bool packs = wastes_loads && can_pack_;
    const bool reads_rows = packs || problem_[trait::b] == kiln_order_row;
    const int tile_bytes = (reads_rows || rows_ <= few_rows_ ? 64 : 128) / (has_spare_registers_ ? 1 : 2);
    const int most_columns = (is_like_graph() && dim_ > 1) || !has_spare_registers_ ? 8 : 16;
    const int columns = std::min({n_, most_columns, std::max(tile_bytes / type_.compute().bytes, 2)});
    const int lanes_along_row = dim_ == 1 ? 4 : 8;
    const int lanes_across_columns = rows_ <= few_rows_ ? 1 : 2;
    return {.pack = packs ? 1 : 0,
            .threads = dim_ == 1 ? 256 : 128,
            .rows = power_of_two(dim_, 4),
            .columns = columns,
            .column_lanes = std::min(n_ / columns, reads_rows ? lanes_along_row : lanes_across_columns),
            .split = wide_split(),
            .vector = piece(40)};
  }

  Knobs staged_scalar() const {
    const int waves = n_ >= 64 && dim_ <= 16 ? 2 : 1;
    return {.stages = 2,
            .threads = (dim_ > 16 ? 2 : waves) * architecture_.wave_size,
            .rows = 4,
            .columns = type_.bytes == 16 || !has_spare_registers_ ? 4 : 8,
            .column_lanes = architecture_.wave_size / 8,
            .column_teams = waves,
            .split = 2,
            .vector = widest_,
            .unroll = 4};
  }

  Knobs direct_matrix() const {
    const bool packs = dim_ % 2 == 1 && type_.bytes == 4 && n_ >= 64 && can_pack_;
    const bool is_small = rows_ * n_ <= few_rows_ * 128 && dim_ < 8;
    int columns = is_small ? 2 : 4;
    if (type_.is_16_bit()) columns = 16;
    if (dim_ == 8 && n_ >= 128 && !type_.is_complex) columns = std::max(columns, 8);
    return {.matrix = 1,
            .pack = packs ? 1 : 0,
            .threads = dim_ > 8 || (columns == 8 && type_.bytes == 8) ? 128 : 256,
            .rows = power_of_two((dim_ * parts_ + 7) / 8, 4),
            .columns = columns,
            .vector = type_.is_16_bit() ? 4 : piece(28) * (dim_ > 8 ? 2 : 1),
            .unroll = is_small ? 4 : 1};
  }

  Knobs staged_matrix() const {
    const int positions = dim_ * parts_;
    const int row_teams = positions > 16 && positions <= 32 ? 2 : 1;
    const int column_teams = row_teams == 1 && n_ >= 64 ? 2 : 1;
    return {.matrix = 1,
            .stages = row_teams == 2 && type_.bytes == 4 ? 2 : 3,
            .threads = row_teams * column_teams * architecture_.wave_size,
            .rows = positions > 32 ? 4 : 2,
            .columns = 4,
            .column_teams = column_teams,
            .vector = widest_,
            .unroll = row_teams == 2 || type_.bytes == 16 ? 2 : 1};
  }

  /// As wide a tile as still fills the GPU, since each tile of a row reads its blocks again.
  Knobs staged_16_bit() const {
    int width = std::min(n_, dim_ > 32 ? 256 : 512);
    while (width > 64 && rows_ * ((dim_ + 63) / 64) * (n_ / width) < full_grid_) width /= 2;
    const bool is_deep = dim_ % 64 == 0 && width == 256;
    const int column_teams = std::clamp(width / 32, 1, width >= 256 ? 4 : 2);
    return {.matrix = 1,
            .stages = dim_ == 16 || is_deep ? 2 : 3,
            .threads = column_teams * architecture_.wave_size,
            .rows = power_of_two((dim_ + 7) / 8, 8),
            .columns = std::max(width / column_teams / 8, 2),
            .column_teams = column_teams,
            .vector = dim_ % 32 == 0 && !is_deep ? 8 : 4,
            .unroll = is_deep ? 4 : 1};
  }

  const Problem& problem_;
  const Architecture& architecture_;
  const ElementType& type_ = element_type_at(problem_[trait::type]);
  const int dim_ = static_cast<int>(problem_[trait::block]);
  const int n_ = static_cast<int>(problem_[trait::n]);
  const std::int64_t rows_ = problem_[trait::rows];
  const std::int64_t row_length_ = problem_[trait::row_length];
  const bool can_pack_ = suits_packing(problem_);
  const int parts_ = type_.is_complex ? 2 : 1;
  const int widest_ = widest_access / type_.bytes;
  /// Thread blocks that keep the GPU busy.
  const std::int64_t full_grid_ = architecture_.busy_threads() / 256;
  const std::int64_t few_rows_ = architecture_.busy_threads() / 32;
  const std::int64_t many_rows_ = architecture_.busy_threads() / 2;
  /// Larger tiles are the default only where they have been measured.
  const bool has_spare_registers_ = architecture_.vendor == Vendor::nvidia;
};

}  // namespace

Knobs default_knobs(const Problem& problem, const Architecture& architecture) {
  return DefaultRule(problem, architecture).knobs();
}

}  // namespace kiln::ops::bsrmm
