#pragma once

#include <stdexcept>

namespace kiln::tuner {

class Interrupted : public std::runtime_error {
 public:
  Interrupted()
      : std::runtime_error("interrupted; finished work is stored, and the same command takes it up again") {}
};

/// After this the first Ctrl-C, SIGTERM or hang-up only makes `stop_if_interrupted` throw, so that workers
/// and temporary files are cleaned up. A second one ends the process.
void catch_interrupts();
void stop_if_interrupted();

}  // namespace kiln::tuner
