#include "tuner/cli/arguments.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/workers/compile_pool.hpp"
#include "tuner/workers/runner.hpp"

namespace kiln::cli {
namespace {

constexpr int most_jobs = 1024;

class CommandLine {
 public:
  explicit CommandLine(const tuner::Catalog& catalog) {
    options_.catalog = catalog;
    app_.require_subcommand(0, 1);
    add(app_, "devices", "List the devices, and why a back end has none", list_devices);
    add_run();
    add_tune();
    add_compile();
    CLI::App& cache = *app_.add_subcommand("cache", "Inspect or merge caches")->require_subcommand(0, 1);
    add(cache, "list", "List the winners, seen problems and code", list_cache);
    add(cache, "import", "Merge other caches into this one, all or nothing", import_caches)
        .add_option("FILE", options_.files, "A cache database")
        ->required();
  }

  int execute(int argc, const char* const* argv) {
    return parse_and_run(app_, argc, argv, [this] {
      if (!command_)
        throw tuner::UsageError(
            "a command is needed: devices, run, tune, compile, cache list or cache import");
      return command_(options_);
    });
  }

 private:
  CLI::App& add(CLI::App& parent, const char* name, const char* help, int (*command)(const Options&)) {
    CLI::App& added = *parent.add_subcommand(name, help)->callback([this, command] { command_ = command; });
    added.add_flag("--json", options_.json, "Print JSON");
    return added;
  }

  void add_device(CLI::App& command) {
    command.add_option("--device", options_.device, "A number from `kiln devices`");
  }

  void add_scope_and_jobs(CLI::App& command) {
    add_problem(command, options_.catalog, options_.scope);
    command.add_flag("--seen", options_.scope.seen, "The problems that programs have met");
    command.add_option("--only", options_.scope.only,
                       "With --seen, one problem as `kiln cache list` prints it");
    command.add_option("--jobs", options_.jobs, "Compile workers; by default they fill the cores")
        ->check(CLI::Range(1, most_jobs));
  }

  void add_run() {
    CLI::App& command = add(app_, "run", "Make one checked call through the public interface", run);
    add_problem(command, options_.catalog, options_.scope)->required();
    add_device(command);
    command.add_flag("--time", options_.time, "Also time it, with cold caches");
    command.add_option("--config", options_.config,
                       "Use this config, or `default`, in place of the usual choice");
  }

  void add_tune() {
    CLI::App& command = add(app_, "tune", "Find and store the fastest variants", tune);
    add_scope_and_jobs(command);
    add_device(command);
    command.add_option_function<std::string>(
        "--budget", [this](const std::string& text) { options_.budget = parse_budget(text); },
        "Time for the whole run, such as 60s or 2h; by default 20s a problem");
    command.add_option("--shard", options_.shard,
                       "Take share I/N of the problems, from 0; auto reads MPI or Slurm");
    command.add_option("--seed", options_.seed, "Seeds the search");
    command.add_flag("--fresh", options_.fresh,
                     "Measure again what the cache already holds, and spare no winner");
    command.add_flag("--quiet", options_.quiet, "Show no progress");
  }

  void add_compile() {
    CLI::App& command = add(app_, "compile", "Store code for an architecture; needs no GPU", compile);
    add_scope_and_jobs(command);
    command.add_option("--target", options_.targets, "Such as gfx90a or sm_90; may be repeated")
        ->required()
        ->allow_extra_args(false);
  }

  CLI::App app_{"Specializes, tunes and caches GPU kernels.", "kiln"};
  Options options_;
  int (*command_)(const Options&) = nullptr;
};

}  // namespace

int run_command_line(int argc, const char* const* argv, const tuner::Catalog& catalog) {
  if (argc != 3 || argv[1] != std::string_view("worker")) return CommandLine(catalog).execute(argc, argv);
  if (argv[2] == std::string_view("run")) {
    tuner::serve_runs(catalog);
  } else {
    tuner::serve_compiles();
  }
  return 0;
}

}  // namespace kiln::cli
