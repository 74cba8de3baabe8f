#pragma once

#include <csignal>

namespace kiln {

/// Keeps signals from this thread, and from those that it starts, until the end of the scope.
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

/// Within the scope a write past `ulimit -f` fails as on a full disk, and does not kill the process.
class SurvivableFileLimit {
 public:
  SurvivableFileLimit() {
    sigemptyset(&signal_);
    sigaddset(&signal_, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &signal_, &before_);
  }
  SurvivableFileLimit(const SurvivableFileLimit&) = delete;
  SurvivableFileLimit& operator=(const SurvivableFileLimit&) = delete;
  ~SurvivableFileLimit() {
    const timespec no_wait{};
    sigtimedwait(&signal_, nullptr, &no_wait);
    pthread_sigmask(SIG_SETMASK, &before_, nullptr);
  }

 private:
  sigset_t signal_{};
  sigset_t before_{};
};

}  // namespace kiln
