#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <nlohmann/json.hpp>

#include "runtime/support/files.hpp"
#include "tuner/cli/cache/inspection.hpp"
#include "tuner/cli/output.hpp"
#include "tuner/usage_error.hpp"

namespace kiln::cli {
namespace {

using nlohmann::ordered_json;
using tuner::Standing;

constexpr std::size_t most_shown = 20;
constexpr std::size_t most_runners_up = 8;
constexpr std::size_t most_failures = 20;

struct Kernel {
  KernelSource source;
  /// Absent if no cache holds it.
  std::optional<cache::Code> code;
};

struct Story {
  ShownWinner winner;
  CacheFile file;
  /// As today's source has them. None if the winner is not legal here.
  std::vector<Kernel> kernels;
  std::vector<cache::Measurement> runners_up;
  std::vector<cache::Measurement> failures;
  /// What `kiln compile` takes for its problem.
  std::string compile_scope{};
};

std::vector<Kernel> kernels_of(const cache::Winner& winner, Inspection& inspection) {
  const std::optional<Space> space = inspection.assessor().space_of(winner.subject);
  const std::optional<Config> config = space ? space->admit(winner.config) : std::nullopt;
  if (!space || !config) return {};
  const Compiler* compiler = inspection.assessor().compiler_for(winner.subject.architecture);
  std::vector<Kernel> kernels;
  for (KernelSource& source : space->kernels(*config)) {
    const std::string key = code_key(source, space->architecture());
    Kernel& kernel = kernels.emplace_back(Kernel{std::move(source), std::nullopt});
    for (const CacheFile& file : inspection.files())
      if (!kernel.code)
        kernel.code = file.open().code(key, compiler ? std::optional(compiler->identity()) : std::nullopt);
  }
  return kernels;
}

std::vector<Story> stories_wanted(Inspection& inspection) {
  std::vector<Story> stories;
  for (const CacheFile& file : inspection.files()) {
    const cache::Store store = file.open();
    const std::vector<cache::Winner> winners = inspection.wanted_winners(store);
    if (stories.size() + winners.size() > most_shown)
      throw tuner::UsageError(
          "more than {} winners match; name one by the id that `kiln cache list` gives it", most_shown);
    for (const cache::Winner& winner : winners) {
      Story& story = stories.emplace_back(Story{
          {winner, inspection.assessor().standing_of(winner)}, file, kernels_of(winner, inspection), {}, {}});
      if (const std::optional<Space> space = inspection.assessor().space_of(winner.subject))
        story.compile_scope = space->operation().command_scope(space->problem());
      for (cache::Measurement& trial : inspection.trials_of(story.winner, store))
        if (trial.config != winner.config)
          (trial.time_us ? story.runners_up : story.failures).push_back(std::move(trial));
    }
  }
  if (stories.empty())
    throw std::runtime_error("no winner matches; `kiln cache list` shows those that there are");
  return stories;
}

std::string date_of(const cache::Winner& winner) {
  return winner.tuned_at <= 0
             ? "unknown"
             : fmt::format("{:%Y-%m-%d %H:%M} UTC", fmt::gmtime(winner.tuned_at / 1'000'000));
}

ordered_json as_json(const Story& story) {
  ordered_json object = to_json(story.winner);
  object.update({{"tuned", date_of(story.winner)}, {"cache", story.file.path.string()}});
  for (const char* list : {"kernels", "runners_up", "failures"}) object[list] = ordered_json::array();
  for (const auto& [source, code] : story.kernels) {
    ordered_json& kernel =
        object["kernels"].emplace_back(code ? to_json(*code) : ordered_json{{"kernel", source.entry}});
    kernel["in_cache"] = code.has_value();
  }
  for (const cache::Measurement& trial : story.runners_up)
    object["runners_up"].push_back({{"config", trial.config}, {"time_us", trial.time_us.value_or(0)}});
  for (const cache::Measurement& trial : story.failures)
    object["failures"].push_back(
        {{"config", trial.config}, {"outcome", trial.outcome}, {"reason", trial.reason}});
  return object;
}

/// The fields of `config` that the winner's lacks.
std::string difference(const std::string& config, const cache::Winner& winner) {
  std::vector<std::string_view> fields = split(config, ' ');
  const std::vector<std::string_view> common = split(winner.config, ' ');
  std::erase_if(fields, [&](std::string_view field) { return std::ranges::contains(common, field); });
  return fmt::to_string(fmt::join(fields, " "));
}

const char* explanation_of(Standing standing) {
  constexpr const char* explanations[] = {
      "current",
      "stale: timed with other source or another compiler. It stays in use until `kiln tune` takes it up",
      "unusable: its problem or config is not legal, so calls pass it over",
      "unknown: its operation, its target or a compiler for that is missing here"};
  return explanations[static_cast<int>(standing)];
}

void print_kernels(const Story& story) {
  if (story.kernels.empty()) return;
  Table table{{"registers", "shared bytes", "scratch bytes", "code bytes", "kernel"}};
  for (const auto& [source, code] : story.kernels) {
    const auto text = [&](int number) { return code ? std::to_string(number) : "-"; };
    const cache::Resources used = code ? code->resources : cache::Resources();
    table.push_back({text(used.registers), text(used.shared_bytes), text(used.scratch_bytes),
                     code ? std::to_string(code->bytes.size()) : "not cached", source.entry});
  }
  print_line("");
  print_table(table);
}

void print_runners_up(const Story& story) {
  if (story.runners_up.empty()) return;
  const ShownWinner& winner = story.winner;
  Table table{{"us", "behind", "differs in"}};
  for (const cache::Measurement& trial :
       std::span(story.runners_up).first(std::min(story.runners_up.size(), most_runners_up))) {
    const double time = trial.time_us.value_or(0);
    table.push_back({fmt::format("{:.2f}", time), fmt::format("{:+.1f}%", 100 * (time / winner.time_us - 1)),
                     difference(trial.config, winner)});
  }
  fmt::print("\nThe best of {} other variants that were timed:\n", story.runners_up.size());
  print_table(table);
  if (story.runners_up.front().time_us < winner.time_us)
    print_line(
        "Those that seem faster were not clearly so in the finals, or were slow at an edge of the bucket.");
}

void print_failures(const Story& story) {
  if (story.failures.empty()) return;
  Table table{{"outcome", "differs in", "reason"}};
  for (const cache::Measurement& trial :
       std::span(story.failures).first(std::min(story.failures.size(), most_failures)))
    table.push_back({trial.outcome, difference(trial.config, story.winner), trial.reason.substr(0, 300)});
  fmt::print("\nVariants that failed: {}{}\n", story.failures.size(),
             story.failures.size() > most_failures ? "; --json has them all" : "");
  print_table(table);
}

void print_story(const Story& story) {
  const ShownWinner& winner = story.winner;
  print_line(winner.heading());
  print_table(
      {{"id", id_of(winner.subject)},
       {"problem", winner.subject.problem},
       {"winner", winner.config},
       {"timed on", winner.input + (winner.on_look_alike ? ", a look-alike" : "")},
       {"time", fmt::format("{:.2f} us against the default's {:.2f}: {:.2f}x, with {:.1f}% noise",
                            winner.time_us, winner.default_time_us, winner.gain(), 100 * winner.noise)},
       {"tuned", date_of(winner)},
       {"state", explanation_of(winner.standing)},
       {"cache", story.file.path.string()}});
  print_kernels(story);
  print_runners_up(story);
  print_failures(story);
}

/// The first is the one that calls would use, if several caches have a winner for the problem.
const std::vector<Kernel>& kernels_of_only(const std::vector<Story>& stories) {
  const Story& first = stories.front();
  if (std::ranges::any_of(stories,
                          [&](const Story& story) { return story.winner.subject != first.winner.subject; }))
    throw tuner::UsageError("--source and --code need one winner, and {} match; name it by its id",
                            stories.size());
  if (first.kernels.empty())
    throw std::runtime_error(
        fmt::format("this winner has no kernels; its state is {}", explanation_of(first.winner.standing)));
  return first.kernels;
}

void write_code(const std::vector<Story>& stories, const std::filesystem::path& folder,
                ordered_json& written) {
  const cache::Subject& subject = stories.front().winner.subject;
  for (const auto& [source, code] : kernels_of_only(stories)) {
    if (!code)
      throw std::runtime_error(
          fmt::format("no cache holds the code of {}; this adds it:\nkiln compile {} --target {}",
                      source.entry, stories.front().compile_scope, subject.architecture));
    constexpr const char* extensions[] = {".hsaco", ".cubin", ".so"};
    const std::filesystem::path file =
        folder /
        (source.entry + extensions[static_cast<int>(architecture_named(subject.architecture).vendor)]);
    write_file(file, code->bytes);
    written.push_back(file.string());
  }
}

}  // namespace

int show_winners(const Options& options) {
  Inspection inspection(options);
  const std::vector<Story> stories = stories_wanted(inspection);
  ordered_json result{{"ok", true}, {"winners", ordered_json::array()}};
  for (const Story& story : stories) result["winners"].push_back(as_json(story));
  if (!options.output.empty()) write_code(stories, options.output, result["files"]);
  if (options.source)
    for (const Kernel& kernel : kernels_of_only(stories))
      result["sources"].push_back(as_one_text(kernel.source));

  if (options.json) {
    print_json(result);
  } else if (options.source) {
    for (const std::string text : result["sources"]) fmt::print("{}", text);
  } else {
    for (const Story& story : stories) {
      if (&story != &stories.front()) fmt::print("\n\n");
      print_story(story);
    }
    for (const std::string file : result["files"]) print_line("Wrote " + file);
  }
  return 0;
}

}  // namespace kiln::cli
