#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "tuner/cli/cache/html.hpp"
#include "tuner/cli/cache/output_file.hpp"

namespace kiln::cli {
namespace {

using Group = std::span<const ShownWinner>;
using Winners = std::vector<const ShownWinner*>;

/// Of one operation on one model, so that a page stays small enough to open.
constexpr std::size_t most_problems = 200;
constexpr double worst_plotted = 4;

/// The largest gain first. Of too many, an even sample that keeps both ends.
Winners ranked_sample(Group group) {
  Winners ranked(group.size());
  std::ranges::transform(group, ranked.begin(), [](const ShownWinner& winner) { return &winner; });
  std::ranges::sort(ranked, std::greater(),
                    [](const ShownWinner* winner) { return std::pair(winner->gain(), winner); });
  if (ranked.size() <= most_problems) return ranked;
  Winners sample(most_problems);
  for (std::size_t i = 0; i < most_problems; ++i)
    sample[i] = ranked[i * (ranked.size() - 1) / (most_problems - 1)];
  return sample;
}

std::string label_of(const ShownWinner& winner) {
  return fmt::format("{} [{}]", winner.input, id_of(winner.subject));
}

std::string gains(const Winners& winners) {
  std::vector<html::Point> points(winners.size());
  std::ranges::transform(winners, points.begin(), [](const ShownWinner* winner) {
    return html::Point{winner->gain(), label_of(*winner)};
  });
  return "<h3>Gain over the default</h3>\n" +
         html::bar_plot(points, "problems, from the largest gain to the smallest");
}

/// For each tunable and value: each problem's best time with it, over its best of all.
using Effects = std::map<std::string, std::map<int, std::vector<html::Point>>>;

void add_effects(const ShownWinner& winner, const std::vector<cache::Measurement>& trials, Effects& effects) {
  std::map<std::string, std::map<int, double>> best;
  for (const cache::Measurement& trial : trials) {
    const double time = trial.time_us.value_or(0);
    if (time <= 0) continue;
    // They come fastest first.
    for (const auto& [name, text] : parse_fields(trial.config).value_or(Fields()))
      if (const auto value = parse_number<int>(text)) best[name].try_emplace(*value, time);
  }
  for (const auto& [name, times] : best) {
    // A problem that met one value says nothing of the others.
    if (times.size() < 2) continue;
    const double fastest =
        std::ranges::min_element(times, {}, [](const auto& entry) { return entry.second; })->second;
    for (const auto& [value, time] : times)
      effects[name][value].push_back({time / fastest, id_of(winner.subject)});
  }
}

std::string effects(const Winners& winners, const cache::Store& store, Inspection& inspection) {
  Effects all;
  for (const ShownWinner* winner : winners) add_effects(*winner, inspection.trials_of(*winner, store), all);
  std::string markup = "<h3>What each tunable does</h3>\n";
  if (all.empty()) return markup + "<p>The cache holds no measurements to compare.</p>\n";
  markup += fmt::format(
      "<p>A dot is one problem: its best time with that value, over its best time of all. Lower is better, "
      "the line is the "
      "median, and the top stands for {}x or more. A value that the search soon left behind may look worse "
      "than it is.</p>\n",
      worst_plotted);
  for (auto& [name, by_value] : all) {
    std::vector<html::Column> columns;
    columns.reserve(by_value.size());
    for (auto& [value, points] : by_value) columns.push_back({std::to_string(value), std::move(points)});
    markup += html::dot_plot(name, columns, worst_plotted);
  }
  return markup;
}

std::string details(const Winners& winners) {
  Table table;
  for (const ShownWinner* winner : winners) add_rows(table, *winner);
  return "<details><summary>The winners</summary>\n" + html::table(table) + "</details>\n";
}

std::string section(Group group, const cache::Store& store, Inspection& inspection) {
  const Winners winners = ranked_sample(group);
  std::string markup = fmt::format(
      "<h2>{}</h2>\n<p>{}</p>\n", html::escaped(group.front().heading()),
      html::escaped(fmt::format("From {}.{}", store.file().string(),
                                winners.size() < group.size()
                                    ? fmt::format(" This shows {} of its {} winners, spread evenly by gain.",
                                                  winners.size(), group.size())
                                    : "")));
  return markup + gains(winners) + effects(winners, store, inspection) + details(winners);
}

}  // namespace

int report_cache(const Options& options) {
  Inspection inspection(options);
  std::string overview;
  std::string sections;
  std::size_t total = 0;
  for (const CacheFile& file : inspection.files()) {
    const cache::Store store = file.open();
    const std::vector<ShownWinner> winners = inspection.assessed_winners(store);
    if (winners.empty()) continue;
    total += winners.size();
    overview += fmt::format("<p>{}</p>\n{}", html::escaped(title_of(file)), html::table(summary_of(winners)));
    for (const Group group : by_operation_and_model(winners)) sections += section(group, store, inspection);
  }
  if (total == 0) overview = "<p>There are no winners to show. <code>kiln tune</code> finds some.</p>\n";
  const std::string target = options.output.empty() ? "kiln-report.html" : options.output;
  write_text(target, inspection, html::page("kiln tuning report", overview + sections));
  if (target == "-") return 0;
  if (options.json) {
    print_json({{"ok", true}, {"file", target}, {"winners", total}});
  } else {
    print_line(fmt::format("Wrote {}, on {} winners.", target, total));
  }
  return 0;
}

}  // namespace kiln::cli
