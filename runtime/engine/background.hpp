// Work that no call should wait for.
#pragma once

#include <functional>

namespace kiln {

/// Runs the job soon on another thread, or at the latest when the process exits. The thread ends when it has
/// no more to do. A fork waits for a running job, and the child starts with none. The job must not throw.
void run_in_background(std::function<void()> job);

/// Returns when the jobs given so far have run.
void finish_background_work();

}  // namespace kiln
