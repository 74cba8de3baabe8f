// Runs the built programs as a user would.
#pragma once

#include <nlohmann/json.hpp>

#include "runtime/support/process.hpp"
#include "runtime/support/text.hpp"
#include "tests/support/sandbox.hpp"

namespace kiln::test {

using Arguments = std::vector<std::string>;
using nlohmann::json;

struct Outcome {
  int status;
  std::string out;
  std::string err;
};

inline Arguments operator+(Arguments arguments, const Arguments& more) {
  arguments.append_range(more);
  return arguments;
}

inline std::string program(const std::string& name) { return command_file().parent_path() / name; }

inline Outcome execute(const Arguments& command, const Arguments& variables = {}) {
  const TemporaryFolder folder;
  const std::string out = folder.path() / "out";
  const Ending ending =
      Process(Arguments{"sh", "-c", R"(exec "$@" >"$0")", out} + command, Process::Group::own, variables)
          .finish(after(Seconds(300)));
  const std::string_view last_word = split(ending.description, ' ').back();
  return {parse_number<int>(last_word).value_or(-1), read_file(out), ending.output};
}

inline Outcome run_kiln(const Arguments& arguments, const Arguments& variables = {}) {
  return execute(Arguments{program("kiln")} + arguments, variables);
}

/// Expects success.
inline json json_of(const Arguments& command, const Arguments& variables = {}) {
  const Outcome outcome = execute(command + Arguments{"--json"}, variables);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return json::parse(outcome.out);
}

inline json kiln_json(const Arguments& arguments, const Arguments& variables = {}) {
  return json_of(Arguments{program("kiln")} + arguments, variables);
}

inline void expect_to_be_tuned_and_then_run_from_the_cache(const Arguments& problem) {
  const json winner = kiln_json(Arguments{"tune", "--budget", "3s"} + problem).at("tuned").at(0);
  EXPECT_THAT(winner.at("failures"), IsEmpty());
  const json run = kiln_json(Arguments{"run"} + problem);
  EXPECT_EQ(run.at("config"), winner.at("config"));
  EXPECT_EQ(run.at("code_from"), "cache");
}

}  // namespace kiln::test
