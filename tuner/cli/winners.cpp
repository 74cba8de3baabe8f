#include "tuner/cli/winners.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "cache/digest.hpp"

namespace kiln::cli {

std::string ShownWinner::heading() const {
  return fmt::format("{} on {} ({}, {} compute units)", subject.operation,
                     device_name.empty() ? "a GPU" : device_name, subject.architecture,
                     subject.compute_units);
}

std::string id_of(const cache::Subject& subject) {
  return cache::digest({subject.architecture, std::to_string(subject.compute_units), subject.operation,
                        subject.problem})
      .substr(0, 10);
}

std::vector<std::span<const ShownWinner>> by_operation_and_model(std::span<const ShownWinner> sorted) {
  const auto group_of = [](const ShownWinner& winner) {
    return std::tie(winner.subject.architecture, winner.subject.compute_units, winner.subject.operation);
  };
  std::vector<std::span<const ShownWinner>> groups;
  for (auto first = sorted.begin(); first != sorted.end(); first = groups.back().end())
    groups.emplace_back(first, std::find_if(first, sorted.end(), [&](const ShownWinner& winner) {
                          return group_of(winner) != group_of(*first);
                        }));
  return groups;
}

double mean_gain(std::span<const ShownWinner> winners) {
  double sum = 0;
  for (const ShownWinner& winner : winners) sum += std::log(winner.gain());
  return winners.empty() ? 1 : std::exp(sum / static_cast<double>(winners.size()));
}

std::int64_t count_of(std::span<const ShownWinner> winners, tuner::Standing standing) {
  return std::ranges::count(winners, standing, &ShownWinner::standing);
}

nlohmann::ordered_json to_json(const cache::Subject& subject) {
  return {{"operation", subject.operation},
          {"problem", subject.problem},
          {"architecture", subject.architecture},
          {"compute_units", subject.compute_units}};
}

nlohmann::ordered_json to_json(const cache::Code& code) {
  return {{"target", code.target},
          {"kernel", code.entry},
          {"bytes", code.bytes.size()},
          {"registers", code.resources.registers},
          {"shared_bytes", code.resources.shared_bytes},
          {"scratch_bytes", code.resources.scratch_bytes}};
}

nlohmann::ordered_json to_json(const ShownWinner& winner) {
  nlohmann::ordered_json object = to_json(winner.subject);
  object.update({{"id", id_of(winner.subject)},
                 {"device", winner.device_name},
                 {"input", winner.input},
                 {"on_look_alike", winner.on_look_alike},
                 {"config", winner.config},
                 {"time_us", winner.time_us},
                 {"default_time_us", winner.default_time_us},
                 {"gain", winner.gain()},
                 {"noise", winner.noise},
                 {"state", name_of(winner.standing)},
                 {"stale", winner.standing == tuner::Standing::stale}});
  return object;
}

void add_rows(Table& table, const ShownWinner& winner) {
  if (table.empty()) table = {{"input", "default us", "tuned us", "gain", "noise", "state", "id"}};
  table.push_back({winner.input, fmt::format("{:.2f}", winner.default_time_us),
                   fmt::format("{:.2f}", winner.time_us), fmt::format("{:.2f}x", winner.gain()),
                   fmt::format("{:.1f}%", 100 * winner.noise), name_of(winner.standing),
                   id_of(winner.subject)});
  table.push_back({"  problem  " + winner.subject.problem});
  table.push_back({"  winner   " + winner.config});
}

Table summary_of(std::span<const ShownWinner> sorted) {
  Table table{{"operation and GPU", "winners", "stale", "mean gain", "best gain"}};
  for (const std::span<const ShownWinner> group : by_operation_and_model(sorted))
    table.push_back(
        {group.front().heading(), std::to_string(group.size()),
         std::to_string(count_of(group, tuner::Standing::stale)), fmt::format("{:.2f}x", mean_gain(group)),
         fmt::format("{:.2f}x", std::ranges::max_element(group, {}, &ShownWinner::gain)->gain())});
  return table;
}

void print_winners(std::span<const ShownWinner> winners) {
  std::map<std::string, Table> by_heading;
  for (const ShownWinner& winner : winners) add_rows(by_heading[winner.heading()], winner);
  for (const auto& [heading, table] : by_heading) {
    print_line(heading);
    print_table(table);
  }
}

}  // namespace kiln::cli
