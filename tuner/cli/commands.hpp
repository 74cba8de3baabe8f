#pragma once

#include <optional>
#include <string>
#include <vector>

#include "runtime/support/process.hpp"
#include "tuner/plan.hpp"

namespace kiln::cli {

/// The command line, parsed. Each command reads its own part.
struct Options {
  tuner::Catalog catalog;
  tuner::Scope scope;
  std::optional<int> device;
  std::optional<int> jobs;
  bool json = false;

  // run
  bool time = false;
  std::string config;

  // tune
  std::optional<Seconds> budget;
  std::string shard = "0/1";
  std::uint64_t seed = 0;
  bool fresh = false;
  bool quiet = false;

  // compile
  std::vector<std::string> targets;

  // cache
  std::string gpu;
  std::vector<std::string> files;
  std::string output;
  std::optional<std::int64_t> code_limit;
  std::optional<Seconds> unused_for;
  bool source = false;
  bool measurements = false;
};

// Each returns the exit status.
int list_devices(const Options& options);
int run(const Options& options);
int tune(const Options& options);
int compile(const Options& options);
int list_cache(const Options& options);
int show_winners(const Options& options);
int cache_stats(const Options& options);
int verify_cache(const Options& options);
int export_cache(const Options& options);
int import_caches(const Options& options);
int prune_cache(const Options& options);
int report_cache(const Options& options);

/// All of `main`, for a command that knows these operations.
int run_command_line(int argc, const char* const* argv, const tuner::Catalog& catalog);

/// An unknown one is a usage error.
Architecture target_named(const std::string& name);

}  // namespace kiln::cli
