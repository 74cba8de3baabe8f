#include "runtime/engine/background.hpp"

#include <pthread.h>

#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/engine/open_stores.hpp"
#include "runtime/support/blocked_signals.hpp"
#include "runtime/support/immortal.hpp"

namespace kiln {
namespace {

/// A program's first calls come in a burst, which the jobs should neither disturb nor split up.
constexpr std::chrono::milliseconds delay{200};

thread_local bool is_in_job = false;

class Background {
 public:
  static Background& instance() {
    static auto& background = immortal<Background>();
    return background;
  }

  void add(std::function<void()> job) {
    std::unique_lock lock(queue_mutex_);
    queue_.push_back(std::move(job));
    // The loop that runs this job will come to that one.
    if (is_in_job) return;
    if (is_exiting_) {
      lock.unlock();
      finish();
    } else if (!has_thread_) {
      has_thread_ = start_thread();
    }
  }

  void finish() {
    const std::scoped_lock working(work_mutex_);
    is_in_job = true;
    for (auto jobs = take_jobs(); !jobs.empty(); jobs = take_jobs())
      for (const std::function<void()>& job : jobs) job();
    is_in_job = false;
  }

  void finish_for_good() {
    set(is_exiting_, true);
    finish();
  }

  /// A child must inherit neither a lock that is held nor a database connection.
  void before_fork() {
    work_mutex_.lock();
    queue_mutex_.lock();
    close_idle_stores();
  }

  void after_fork(bool in_child) {
    if (in_child) {
      queue_.clear();
      has_thread_ = false;
    }
    queue_mutex_.unlock();
    work_mutex_.unlock();
  }

 private:
  /// Without a thread the jobs wait for the next try, or for the exit. A std::thread would allocate its
  /// state, which a forked child would have no way to free.
  bool start_thread() {
    const BlockedSignals for_the_programs_own_threads;
    pthread_t thread{};
    return pthread_create(&thread, nullptr, finish_soon, this) == 0 && pthread_detach(thread) == 0;
  }

  static void* finish_soon(void* background) {
    auto& self = *static_cast<Background*>(background);
    std::this_thread::sleep_for(delay);
    self.set(self.has_thread_, false);
    self.finish();
    return nullptr;
  }

  void set(bool& flag, bool value) {
    const std::scoped_lock lock(queue_mutex_);
    flag = value;
  }

  std::vector<std::function<void()>> take_jobs() {
    const std::scoped_lock lock(queue_mutex_);
    return std::exchange(queue_, {});
  }

  std::mutex work_mutex_;
  std::mutex queue_mutex_;
  std::vector<std::function<void()>> queue_;
  bool has_thread_ = false;
  bool is_exiting_ = false;
};

[[gnu::constructor]] void watch_for_forks() {
  pthread_atfork([] { Background::instance().before_fork(); },
                 [] { Background::instance().after_fork(false); },
                 [] { Background::instance().after_fork(true); });
}

// After the program's static destructors, which may still make calls.
[[gnu::destructor]] void finish_at_exit() { Background::instance().finish_for_good(); }

}  // namespace

void run_in_background(std::function<void()> job) { Background::instance().add(std::move(job)); }
void finish_background_work() { Background::instance().finish(); }

}  // namespace kiln
