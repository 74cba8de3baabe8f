#include "tuner/cli/winners.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tuner/cli/output.hpp"

namespace kiln::cli {

nlohmann::ordered_json to_json(const cache::Subject& subject) {
  return {{"operation", subject.operation},
          {"problem", subject.problem},
          {"architecture", subject.architecture},
          {"compute_units", subject.compute_units}};
}

nlohmann::ordered_json to_json(const cache::Winner& winner) {
  nlohmann::ordered_json object = to_json(winner.subject);
  object.update({{"device", winner.device_name},
                 {"input", winner.input},
                 {"on_look_alike", winner.on_look_alike},
                 {"config", winner.config},
                 {"time_us", winner.time_us},
                 {"default_time_us", winner.default_time_us},
                 {"gain", winner.default_time_us / winner.time_us},
                 {"noise", winner.noise}});
  return object;
}

void print_winners(std::span<const cache::Winner> winners) {
  std::map<std::string, Table> by_heading;
  for (const cache::Winner& winner : winners) {
    const cache::Subject& subject = winner.subject;
    Table& table = by_heading[fmt::format("{} on {} ({}, {} compute units)", subject.operation,
                                          winner.device_name, subject.architecture, subject.compute_units)];
    if (table.empty()) table = {{"input", "default us", "tuned us", "gain", "noise"}};
    table.push_back({winner.input, fmt::format("{:.2f}", winner.default_time_us),
                     fmt::format("{:.2f}", winner.time_us),
                     fmt::format("{:.2f}x", winner.default_time_us / winner.time_us),
                     fmt::format("{:.1f}%", 100 * winner.noise)});
    table.push_back({"  problem  " + subject.problem});
    table.push_back({"  winner   " + winner.config});
  }
  for (const auto& [heading, table] : by_heading) {
    fmt::print("{}\n", printable(heading));
    print_table(table);
  }
}

}  // namespace kiln::cli
