#pragma once

#include <filesystem>
#include <map>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <vector>

#include "tuner/workloads/workload.hpp"

namespace kiln::bench {

struct Case {
  std::string operation;
  tuner::Request request;

  std::string name() const;
  /// As `kiln tune` and `kiln run` take it.
  std::vector<std::string> arguments() const;
};

struct Draw {
  std::uint64_t seed = 1;
  /// Of each group.
  std::size_t count = 50;
  /// About what the operands of a case may take.
  double largest_bytes = 2e9;
};

struct Options {
  std::filesystem::path data;
  bool untuned = false;
  /// Use the cache's winners, and tune no further.
  bool as_tuned = false;
  /// For tuning each case.
  std::string budget = "5s";
  int device = 0;
  /// What cold calls compile for, if not the device.
  std::string target{};
};

struct Row {
  std::string name;
  std::string config_from{};
  std::string config{};
  double kiln_us = 0;
  std::string peer{};
  std::optional<double> peer_us{};
  /// Of every peer that supports the case.
  std::map<std::string, double> peers_us{};
  std::optional<double> floor_us{};
  /// Relative to the CPU reference.
  std::optional<double> error{};
  /// Wall time of the untimed step before the call.
  std::optional<double> kiln_analysis_us{};
  std::optional<double> peer_analysis_us{};
  /// kiln's time over the levels of dependency, if the operation has them.
  std::optional<double> us_per_level{};
};

/// A group's figure beside its bar.
using Summary = std::function<std::string(const std::vector<Row>& rows)>;

struct Group {
  std::string name;
  std::vector<Case> cases;
  std::vector<Row> (*measure)(const Case& subject, const Options& options);
  Summary summarize;
};

std::vector<Group> standard_groups(const std::filesystem::path& data, const std::filesystem::path& examples,
                                   const Draw& draw);
/// The group of one case from the command line.
Group single_case_group(const Case& subject);

// The ways to measure a case. A wrong result, kiln's or a peer's, is an error.
std::vector<Row> measure_against_vendor(const Case& subject, const Options& options);
std::vector<Row> measure_without_tuning(const Case& subject, const Options& options);
std::vector<Row> measure_latency(const Case& subject, const Options& options);
std::vector<Row> measure_warm_call(const Case& subject, const Options& options);
std::vector<Row> measure_cold_call(const Case& subject, const Options& options);
std::vector<Row> measure_start(const Case& subject, const Options& options);
std::vector<Row> measure_tuning_rate(const Case& subject, const Options& options);
std::vector<Row> measure_repeatability(const Case& subject, const Options& options);
std::vector<Row> measure_look_alike(const Case& subject, const Options& options);

/// The part of `measure_start` that runs in a new process.
nlohmann::json time_first_calls(const Options& options);

}  // namespace kiln::bench
