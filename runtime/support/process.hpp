#pragma once

#include <sys/types.h>

#include <chrono>
#include <string>
#include <vector>

#include "runtime/support/descriptor.hpp"

namespace kiln {

using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

inline Clock::time_point after(Seconds delay) {
  return Clock::now() + std::chrono::duration_cast<Clock::duration>(delay);
}

inline Seconds since(Clock::time_point start) { return Clock::now() - start; }

/// Whether the descriptor had data, or had ended, by the deadline.
bool wait_until_readable(int descriptor, Clock::time_point deadline);

struct Ending {
  bool succeeded;
  /// Such as "exited with status 1" or "died of Segmentation fault".
  std::string description;
  /// All that it printed.
  std::string output;

  /// The description, and the start of the output if there is any.
  std::string summary() const;
};

/// A child process, started without a shell. Its standard input is a two-way socket.
class Process {
 public:
  /// In a group of its own a child does not get the terminal's Ctrl-C, and its own children die with it.
  enum class Group { shared, own };

  /// `variables` are NAME=VALUE, and take precedence over this process's.
  Process(const std::vector<std::string>& command, Group group,
          const std::vector<std::string>& variables = {});
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  pid_t id() const { return id_; }
  int socket() const { return socket_.get(); }

  /// Waits for it to end. At the deadline it is asked to, so that it can clean up, and soon after killed.
  Ending finish(Clock::time_point deadline);

 private:
  void send_signal(int signal) const;

  Group group_;
  pid_t id_ = 0;
  Descriptor socket_;
  Descriptor output_;
};

}  // namespace kiln
