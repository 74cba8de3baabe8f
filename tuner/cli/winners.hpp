// How the commands show winners and their code.
#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>

#include "tuner/caches/assessor.hpp"
#include "tuner/cli/output.hpp"

namespace kiln::cli {

struct ShownWinner : cache::Winner {
  tuner::Standing standing = tuner::Standing::current;

  double gain() const { return time_us > 0 && default_time_us > 0 ? default_time_us / time_us : 1; }
  /// Such as "sddmm on MI210 (gfx90a, 104 compute units)".
  std::string heading() const;
};

/// A short name that is the same in every cache.
std::string id_of(const cache::Subject& subject);

/// Cuts winners that are sorted by subject into those of each operation on each model.
std::vector<std::span<const ShownWinner>> by_operation_and_model(std::span<const ShownWinner> sorted);
double mean_gain(std::span<const ShownWinner> winners);
std::int64_t count_of(std::span<const ShownWinner> winners, tuner::Standing standing);

nlohmann::ordered_json to_json(const cache::Subject& subject);
nlohmann::ordered_json to_json(const cache::Code& code);
nlohmann::ordered_json to_json(const ShownWinner& winner);
/// An empty table gets its heading first.
void add_rows(Table& table, const ShownWinner& winner);
/// A row for each operation on each model.
Table summary_of(std::span<const ShownWinner> sorted);
void print_winners(std::span<const ShownWinner> winners);

}  // namespace kiln::cli
