#pragma once

#include "tuner/tuner.hpp"

namespace kiln::cli {

/// On standard error: a bar with the time left if that is a terminal, else a plain line now and then.
class Progress {
 public:
  Progress(std::size_t problems, bool quiet);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() { clear_bar(); }

  /// `run_time_left` covers this problem and all after it.
  void begin_problem(Seconds run_time_left);
  void update(const tuner::Status& status);
  /// A line that stays.
  void say(const std::string& text);

 private:
  void clear_bar();

  std::size_t problems_;
  std::size_t begun_ = 0;
  bool quiet_;
  bool on_terminal_;
  bool bar_shown_ = false;
  Clock::time_point start_ = Clock::now();
  Clock::time_point expected_end_;
  Clock::time_point next_update_;
};

}  // namespace kiln::cli
