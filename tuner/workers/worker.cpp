#include "tuner/workers/worker.hpp"

#include <sys/prctl.h>
#include <sys/resource.h>

#include <csignal>
#include <nlohmann/json.hpp>

#include "runtime/api/boundary.hpp"
#include "runtime/support/messages.hpp"
#include "tuner/interrupt.hpp"
#include "tuner/usage_error.hpp"

namespace kiln::tuner {
namespace {

using nlohmann::json;

constexpr Seconds patience_slice{0.05};

/// Counts slices and not the clock, so that a job suspended for an hour does not wake up to a hang.
bool wait_for_reply(int socket, Seconds time_limit, const std::stop_token& cancel) {
  for (Seconds waited{}; waited < time_limit; waited += patience_slice) {
    stop_if_interrupted();
    if (cancel.stop_requested()) throw Interrupted();
    if (wait_until_readable(socket, after(patience_slice))) return true;
  }
  return false;
}

json reply_to(const json& question, const std::function<json(const json&)>& answer) {
  try {
    return {{"answer", answer(question)}};
  } catch (const UsageError& error) {
    return {{"usage", error.what()}};
  } catch (...) {
    const kiln_status status = status_of_current_exception();
    return {{"status", status}, {"error", kiln_last_error()}};
  }
}

}  // namespace

json Worker::ask(const json& question, Seconds time_limit, const std::stop_token& cancel) {
  if (!process_)
    process_.emplace(std::vector<std::string>{"/proc/self/exe", "worker", role_}, Process::Group::own,
                     variables_);
  send_message(process_->socket(), question);
  if (!wait_for_reply(process_->socket(), time_limit, cancel)) {
    stop();
    throw WorkerLost(fmt::format("did not finish in {:.1f} s", time_limit.count()), true);
  }
  std::optional<json> reply = receive_message(process_->socket());
  if (!reply) {
    const Ending ending = process_->finish(after(Seconds(1)));
    stop();
    // A batch system signals all of a job's processes at once, and that is not the variant's doing.
    stop_if_interrupted();
    throw WorkerLost(ending.summary(), false);
  }
  if (reply->contains("usage")) throw UsageError("{}", reply->at("usage").get<std::string>());
  if (reply->contains("error")) throw Error(reply->at("status"), reply->at("error"));
  return std::move(reply->at("answer"));
}

void serve(const std::function<json(const json&)>& answer) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // Crashes are expected here, and should leave no core files.
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  while (const std::optional<json> question = receive_message(STDIN_FILENO))
    send_message(STDIN_FILENO, reply_to(*question, answer));
}

}  // namespace kiln::tuner
