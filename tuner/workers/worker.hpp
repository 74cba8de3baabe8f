#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <stop_token>

#include "runtime/support/process.hpp"

namespace kiln::tuner {

/// The worker died or ran out of time, and is gone.
class WorkerLost : public std::runtime_error {
 public:
  WorkerLost(const std::string& cause, bool timed_out) : std::runtime_error(cause), timed_out_(timed_out) {}

  bool timed_out() const { return timed_out_; }

 private:
  bool timed_out_;
};

/// This program, started again as `worker ROLE`, answering one question at a time. It starts on demand.
class Worker {
 public:
  Worker(std::string role, std::vector<std::string> variables)
      : role_(std::move(role)), variables_(std::move(variables)) {}

  bool is_running() const { return process_.has_value(); }
  void stop() { process_.reset(); }

  /// An exception in the worker is thrown again here, as a UsageError or an Error.
  nlohmann::json ask(const nlohmann::json& question, Seconds time_limit, const std::stop_token& cancel = {});

 private:
  std::string role_;
  std::vector<std::string> variables_;
  std::optional<Process> process_;
};

/// The worker's side. It returns when the tuner hangs up, and dies with the tuner.
void serve(const std::function<nlohmann::json(const nlohmann::json&)>& answer);

}  // namespace kiln::tuner
