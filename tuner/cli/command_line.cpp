#include "tuner/caches/user_kernels.hpp"
#include "tuner/cli/arguments.hpp"
#include "tuner/cli/commands.hpp"
#include "tuner/workers/compile_pool.hpp"
#include "tuner/workers/runner.hpp"
#include "tuner/workloads/user.hpp"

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
    CLI::App& cache =
        *app_.add_subcommand("cache", "Inspect, exchange and tidy caches")->require_subcommand(0, 1);
    add_inspection(cache);
    add_exchange(cache);
    add_prune(cache);
  }

  int execute(int argc, const char* const* argv) {
    return parse_and_run(app_, argc, argv, [this] {
      if (!command_)
        throw tuner::UsageError(
            "a command is needed: devices, run, tune, compile, or cache with list, show, stats, verify, "
            "export, import, prune or report");
      add_user_kernels();
      return command_(options_);
    });
  }

 private:
  CLI::App& add(CLI::App& parent, const char* name, const char* help, int (*command)(const Options&)) {
    CLI::App& added = *parent.add_subcommand(name, help)->callback([this, command] { command_ = command; });
    added.add_flag("--json", options_.json, "Print JSON");
    return added;
  }

  void add_user_kernels() {
    tuner::Scope& scope = options_.scope;
    tuner::Catalog& catalog = options_.catalog;
    if (tuner::names_kernel_file(scope.operation)) {
      scope.operation = catalog.emplace_back(&tuner::user_family(scope.operation))->name();
      return;
    }
    const bool is_built_in = std::ranges::contains(catalog, scope.operation, &tuner::WorkloadFamily::name);
    // One old kernel that no longer compiles must not fail a deployment that has no use for it.
    const bool compiles_grids = command_ == compile && scope.operation.empty() && !scope.seen;
    if (command_ == list_devices || is_built_in || compiles_grids) return;
    const Settings settings = Settings::from_environment();
    for (const std::string& message : tuner::add_known_kernels(catalog, settings))
      settings.log(LogLevel::warning, printable(message));
  }

  void add_device(CLI::App& command) {
    command.add_option("--device", options_.device, "A number from `kiln devices`");
  }

  void add_problem_text(CLI::App& command) {
    command.add_option("--problem", options_.scope.problem, "One problem, as `kiln cache list` prints it");
  }

  void add_scope_and_jobs(CLI::App& command) {
    add_problem(command, options_.catalog, options_.scope);
    command.add_flag("--seen", options_.scope.seen, "The problems that programs have met");
    add_problem_text(command);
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
        "--budget", [this](const std::string& text) { options_.budget = parse_time("--budget", text); },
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

  void add_gpu_and_problem_text(CLI::App& command) {
    command.add_option("--gpu", options_.gpu, "An architecture, or part of a GPU's name");
    add_problem_text(command);
  }

  void add_filters(CLI::App& command, const char* operation_names = "--operation,--op") {
    command.add_option(operation_names, options_.scope.operation, "An operation, or a winner's id");
    command.add_option_function<std::string>(
        "--type", [this](const std::string& type) { options_.scope.request["type"] = type; }, "Such as f32");
    add_gpu_and_problem_text(command);
  }

  void add_inspection(CLI::App& cache) {
    add_filters(add(cache, "list", "List the winners, seen problems and code", list_cache),
                "OP,--operation,--op");

    CLI::App& show = add(cache, "show", "Explain why a variant won", show_winners);
    add_problem(show, options_.catalog, options_.scope)->description("An operation, or a winner's id");
    add_gpu_and_problem_text(show);
    show.add_flag("--source", options_.source, "Print its kernels' source, and nothing else");
    show.add_option("--code", options_.output, "Write its code objects into this folder")
        ->type_name("FOLDER");

    add(cache, "stats", "Count what the caches hold", cache_stats);
    add(cache, "verify", "Check every page and checksum, and change nothing", verify_cache);
    CLI::App& report = add(cache, "report", "Write an HTML page with plots", report_cache);
    report.add_option("FILE,-o,--output", options_.output, "By default kiln-report.html");
    add_filters(report);
  }

  void add_exchange(CLI::App& cache) {
    CLI::App& exporter =
        add(cache, "export", "Write the winners as JSON, or all as a database", export_cache);
    exporter.add_option("FILE", options_.output, "JSON if it ends in .json, or is - for the standard output")
        ->required();
    add_filters(exporter);
    add(cache, "import", "Merge exports or other caches into this one, all or nothing", import_caches)
        .add_option("FILE", options_.files, "JSON or a database")
        ->required();
  }

  void add_prune(CLI::App& cache) {
    CLI::App& command = add(cache, "prune", "Repair and shrink the cache; winners always stay", prune_cache);
    const auto set_limit = [this](const std::string& text) {
      options_.code_limit = parse_size(text);
      if (!options_.code_limit)
        throw tuner::UsageError("--limit is '{}', but must be a size such as 0, 500M or 2G", text);
    };
    command.add_option_function<std::string>("--limit", set_limit,
                                             "The most code to keep; by default KILN_CACHE_LIMIT");
    command.add_option_function<std::string>(
        "--unused-for",
        [this](const std::string& text) { options_.unused_for = parse_time("--unused-for", text); },
        "Remove code that has not been loaded for this long, such as 30d");
    command.add_flag("--measurements", options_.measurements, "Remove all measurements too");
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
