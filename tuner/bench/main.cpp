#include <nlohmann/json.hpp>

#include "runtime/device/backend.hpp"
#include "tuner/bench/bench.hpp"
#include "tuner/cli/arguments.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/workloads/user.hpp"

namespace kiln::bench {
namespace {

using nlohmann::ordered_json;

struct Choices {
  Options options{.data = "data"};
  std::filesystem::path examples = "examples";
  Draw draw;
  tuner::Scope scope;
  std::vector<std::string> groups;
  bool json = false;
  bool first_calls = false;
};

std::vector<Group> chosen_groups(const Choices& choices) {
  const tuner::Scope& scope = choices.scope;
  const tuner::Catalog families = scope.families(tuner::built_in_catalog());
  if (!scope.request.empty() || tuner::names_kernel_file(scope.operation)) {
    if (!choices.groups.empty()) throw tuner::UsageError("--group cannot be combined with a problem");
    families.front()->completed(scope.request);
    return {single_case_group({scope.operation, scope.request})};
  }
  std::vector<Group> groups = standard_groups(choices.options.data, choices.examples, choices.draw);
  std::string known;
  for (const Group& group : groups) known += " " + group.name;
  for (const std::string& name : choices.groups)
    if (!std::ranges::contains(groups, name, &Group::name))
      throw tuner::UsageError("unknown group '{}'; the known ones are:{}", name, known);
  if (choices.groups.empty() && !scope.operation.empty())
    for (Group& group : groups)
      std::erase_if(group.cases, [&](const Case& subject) {
        return subject.operation != scope.operation || group.name.starts_with("engine.") ||
               group.name.starts_with("tuner.");
      });
  std::erase_if(groups, [&](const Group& group) {
    if (!choices.groups.empty()) return !std::ranges::contains(choices.groups, group.name);
    return group.cases.empty() ||
           ((choices.options.untuned || choices.options.as_tuned) && group.name.starts_with("tuner."));
  });
  return groups;
}

/// Before anything has run for an hour.
void check_files(const std::vector<Group>& groups, const Options& options) {
  for (const Group& group : groups)
    for (const Case& subject : group.cases) {
      if (tuner::names_kernel_file(subject.operation)) tuner::user_family(subject.operation);
      for (const auto& [flag, value] : subject.request)
        if (value.starts_with((options.data / "").string()) && !std::filesystem::exists(value))
          throw std::runtime_error(
              fmt::format("{} is missing; --data names the folder that holds matrices/", value));
    }
}

ordered_json as_json(const Group& group, const Row& row, const DeviceInfo& device) {
  const auto number = [](std::optional<double> value) {
    return value ? ordered_json(*value) : ordered_json();
  };
  return {{"group", group.name},
          {"case", row.name},
          {"device", device.name},
          {"config_from", row.config_from},
          {"config", row.config},
          {"kiln_us", row.kiln_us},
          {"peer", row.peer},
          {"peer_us", number(row.peer_us)},
          {"peers_us", row.peers_us},
          {"floor_us", number(row.floor_us)},
          {"us_per_level", number(row.us_per_level)},
          {"error", number(row.error)},
          {"kiln_analysis_us", number(row.kiln_analysis_us)},
          {"peer_analysis_us", number(row.peer_analysis_us)}};
}

void print_rows(const std::vector<Row>& rows) {
  const auto text = [](std::optional<double> value, double divisor = 1) {
    return value ? fmt::format("{:.2f}", *value / divisor) : "-";
  };
  cli::Table table{{"case", "kiln us", "peer us", "speed-up", "floor us", "us a level", "analysis us",
                    "peer's", "peer", "from", "config"}};
  for (const Row& row : rows)
    table.push_back({row.name, text(row.kiln_us), text(row.peer_us), text(row.peer_us, row.kiln_us),
                     text(row.floor_us), text(row.us_per_level), text(row.kiln_analysis_us),
                     text(row.peer_analysis_us), row.peer, row.config_from, row.config});
  cli::print_table(table);
}

int run(const Choices& choices) {
  if (choices.first_calls) {
    cli::print_json(time_first_calls(choices.options));
    return 0;
  }
  cli::parse_time("--budget", choices.options.budget);
  if (!choices.options.target.empty()) cli::target_named(choices.options.target);
  const std::vector<Group> groups = chosen_groups(choices);
  check_files(groups, choices.options);
  const DeviceInfo device = find_backend(Settings::from_environment()).device(choices.options.device);
  if (choices.options.untuned)
    for (const auto& [name, value] :
         {std::pair{"KILN_CACHE", "off"}, {"KILN_SITE_CACHE", ""}, {"KILN_TUNE", "off"}})
      setenv(name, value, 1);

  ordered_json all = ordered_json::array();
  for (const Group& group : groups) {
    std::vector<Row> rows;
    for (const Case& subject : group.cases) rows.append_range(group.measure(subject, choices.options));
    for (const Row& row : rows) all.push_back(as_json(group, row, device));
    if (!choices.json && !rows.empty()) print_rows(rows);
    fmt::print(choices.json ? stderr : stdout, "{} on {}: {}\n\n", group.name, device.name,
               rows.empty() ? "cannot be measured on this back end" : group.summarize(rows));
    std::fflush(stdout);
  }
  if (choices.json) cli::print_json(all);
  return 0;
}

}  // namespace
}  // namespace kiln::bench

// NOLINTNEXTLINE(bugprone-exception-escape): only a mistake in these declarations throws.
int main(int argc, char** argv) {
  kiln::bench::Choices choices;
  CLI::App app("Times kiln beside the vendor's libraries.", "kiln-bench");
  kiln::cli::add_problem(app, kiln::tuner::built_in_catalog(), choices.scope);
  app.add_option("--group", choices.groups, "Run only this group; may be repeated")->allow_extra_args(false);
  app.add_option("--data", choices.options.data, "The folder that holds matrices/")->capture_default_str();
  app.add_option("--examples", choices.examples, "The folder that holds transpose.json")
      ->capture_default_str();
  app.add_option("--budget", choices.options.budget, "Tuning time for each case")->capture_default_str();
  app.add_option("--seed", choices.draw.seed, "Of the drawn cases")->capture_default_str();
  app.add_option("--draws", choices.draw.count, "Drawn cases in each group")
      ->check(CLI::Range(1, 10'000))
      ->capture_default_str();
  app.add_option("--largest", choices.draw.largest_bytes, "About the most bytes of a drawn case")
      ->check(CLI::Range(1.0, 1e12))
      ->capture_default_str();
  app.add_option("--target", choices.options.target, "What engine.cold compiles for, if not the device");
  app.add_option("--device", choices.options.device, "A number from `kiln devices`");
  CLI::Option* untuned = app.add_flag("--untuned", choices.options.untuned, "Use no cache, and do not tune");
  app.add_flag("--as-tuned", choices.options.as_tuned, "Use the cache's winners, and tune no further")
      ->excludes(untuned);
  app.add_flag("--json", choices.json, "Print JSON");
  app.add_flag("--first-calls", choices.first_calls)->group("");
  return kiln::cli::parse_and_run(app, argc, argv, [&] { return kiln::bench::run(choices); });
}
