#include "runtime/support/process.hpp"

#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "runtime/support/error.hpp"
#include "runtime/support/files.hpp"

namespace kiln {
namespace {

constexpr Seconds time_to_clean_up{2};
constexpr std::size_t longest_last_words = 300;

std::vector<char*> pointers_to(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& text : strings) pointers.push_back(const_cast<char*>(text.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

std::vector<std::string> environment_with(const std::vector<std::string>& variables) {
  std::vector<std::string> environment = variables;
  for (char* const* entry = environ; *entry; ++entry) {
    const std::string_view text = *entry;
    const std::string_view name = text.substr(0, text.find('=') + 1);
    if (std::ranges::none_of(variables,
                             [&](const std::string& variable) { return variable.starts_with(name); }))
      environment.emplace_back(text);
  }
  return environment;
}

/// Stays 0 if the program ignores SIGCHLD or reaped the child itself; the child's output then has to tell.
int reap(pid_t id) {
  int status = 0;
  while (waitpid(id, &status, 0) < 0 && errno == EINTR) {
  }
  return status;
}

}  // namespace

bool wait_until_readable(int descriptor, Clock::time_point deadline) {
  while (true) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now()).count();
    pollfd watched{.fd = descriptor, .events = POLLIN, .revents = 0};
    if (poll(&watched, 1, static_cast<int>(std::clamp<std::int64_t>(left, 0, 60'000))) > 0) return true;
    if (left <= 0) return false;
  }
}

std::string Ending::summary() const {
  const std::string_view words = std::string_view(output).substr(0, output.find_last_not_of(" \n") + 1);
  return words.empty() ? description
                       : fmt::format("{}: {}", description, words.substr(0, longest_last_words));
}

Process::Process(const std::vector<std::string>& command, Group group,
                 const std::vector<std::string>& variables)
    : group_(group), output_(memfd_create("kiln-output", MFD_CLOEXEC)) {
  int ends[2];
  if (!output_ || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    fail(kiln_status_internal_error, "cannot start {}: {}", command.front(), std::strerror(errno));
  socket_ = Descriptor(ends[0]);
  const Descriptor child_socket(ends[1]);
  const std::vector<std::string> environment = environment_with(variables);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output_.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output_.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, child_socket.get(), STDIN_FILENO);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  if (group == Group::own) posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  const int error = posix_spawnp(&id_, command.front().c_str(), &actions, &attributes,
                                 pointers_to(command).data(), pointers_to(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    fail(kiln_status_internal_error, "cannot start {}: {}", command.front(), std::strerror(error));
}

Process::~Process() {
  if (id_ == 0) return;
  send_signal(SIGKILL);
  reap(id_);
}

void Process::send_signal(int signal) const { kill(group_ == Group::own ? -id_ : id_, signal); }

Ending Process::finish(Clock::time_point deadline) {
  const bool in_time = wait_until_readable(socket(), deadline);
  if (!in_time) {
    send_signal(SIGTERM);
    wait_until_readable(socket(), after(time_to_clean_up));
    send_signal(SIGKILL);
  }
  const int status = reap(std::exchange(id_, 0));
  std::string output = read_file(fmt::format("/proc/self/fd/{}", output_.get()));
  if (!in_time) return {false, "ran out of time", std::move(output)};
  if (WIFSIGNALED(status))
    return {false, fmt::format("died of {}", strsignal(WTERMSIG(status))), std::move(output)};
  return {status == 0, fmt::format("exited with status {}", WEXITSTATUS(status)), std::move(output)};
}

}  // namespace kiln
