// What the command lines of kiln and kiln-bench share.
#pragma once

#include <CLI/CLI.hpp>

#include "runtime/support/process.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/plan.hpp"
#include "tuner/usage_error.hpp"

namespace kiln::cli {

/// OP, and the flags of every operation. Whether they suit OP is checked later.
inline CLI::Option* add_problem(CLI::App& command, const tuner::Catalog& catalog, tuner::Scope& scope) {
  std::string names;
  for (const tuner::WorkloadFamily* family : catalog) {
    names += " " + family->name();
    for (const tuner::Flag& flag : family->flags()) {
      const std::string help = fmt::format(
          "{}: {} [{}]", family->name(), flag.help,
          flag.choices.empty() ? flag.default_value
                               : fmt::format("{} of {}", flag.default_value, fmt::join(flag.choices, "|")));
      if (CLI::Option* added = command.get_option_no_throw("--" + flag.name)) {
        added->description(added->get_description() + "\n" + help);
        continue;
      }
      const auto set = [&scope, name = flag.name](const std::string& value) { scope.request[name] = value; };
      command.add_option_function<std::string>("--" + flag.name, set, help)
          ->type_name("VALUE")
          ->group("Problem");
    }
  }
  const auto set_sizes = [&scope](const std::vector<std::string>& sizes) {
    for (const std::string& size : sizes) {
      const std::vector<std::string_view> parts = split(size, '=');
      if (parts.size() != 2) throw tuner::UsageError("--size is '{}', but must be NAME=VALUE", size);
      scope.request[fmt::format("size {}", parts[0])] = parts[1];
    }
  };
  command
      .add_option_function<std::vector<std::string>>("--size", set_sizes,
                                                     "A size of your own kernel; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false)
      ->group("Problem");
  return command.add_option("OP", scope.operation, "A kernel's .json file, or one of:" + names);
}

inline Seconds parse_time(const char* flag, const std::string& text) {
  const std::map<std::string_view, double> units{{"", 1},     {"ms", 1e-3}, {"s", 1},    {"m", 60},
                                                 {"min", 60}, {"h", 3600},  {"d", 86400}};
  const std::size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const auto unit = units.find(std::string_view(text).substr(digits));
  const double seconds =
      unit == units.end() ? 0 : parse_number<double>(text.substr(0, digits)).value_or(0) * unit->second;
  if (seconds <= 0 || seconds > 365 * 24 * 3600)
    throw tuner::UsageError(
        "{} is '{}', but must be a time above 0 and within a year, such as 30s, 5m, 2h or 7d", flag, text);
  return Seconds(seconds);
}

/// Parses the arguments and runs `command`, unless help or the version was asked for.
inline int parse_and_run(CLI::App& app, int argc, const char* const* argv,
                         const std::function<int()>& command) {
  const bool wants_json = std::count(argv, argv + argc, std::string_view("--json")) > 0;
  app.set_version_flag(
      "--version", fmt::format("kiln {}.{}.{}", KILN_VERSION_MAJOR, KILN_VERSION_MINOR, KILN_VERSION_PATCH));
  return report_errors(app.get_name().c_str(), wants_json, [&] {
    try {
      app.parse(argc, argv);
    } catch (const CLI::Success& request) {
      return app.exit(request);
    } catch (const CLI::ParseError& error) {
      throw tuner::UsageError("{}; --help lists the arguments", error.what());
    }
    return command();
  });
}

}  // namespace kiln::cli
