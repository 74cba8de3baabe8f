#include "tuner/cli/progress.hpp"

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "tuner/cli/output.hpp"

namespace kiln::cli {
namespace {

constexpr Seconds bar_interval{0.1};
constexpr Seconds line_interval{10};
constexpr std::size_t bar_width = 20;

std::size_t terminal_width() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
}

std::string clock_text(Seconds time) {
  const long seconds = std::max(std::lround(time.count()), 0L);
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

}  // namespace

Progress::Progress(std::size_t problems, bool quiet)
    : problems_(problems),
      quiet_(quiet),
      on_terminal_(isatty(STDERR_FILENO) != 0 && environment_variable("TERM") != "dumb") {}

void Progress::begin_problem(Seconds run_time_left) {
  ++begun_;
  expected_end_ = after(run_time_left);
  next_update_ = on_terminal_ ? Clock::now() : after(line_interval);
}

void Progress::update(const tuner::Status& status) {
  if (quiet_ || Clock::now() < next_update_) return;
  next_update_ = after(on_terminal_ ? bar_interval : line_interval);
  const std::string text =
      fmt::format("{} left, {} of {} variants, {:.2f}x on {}", clock_text(expected_end_ - Clock::now()),
                  status.tried + status.resumed, status.space_size, status.gain, status.input);
  if (!on_terminal_) {
    say(text);
    return;
  }
  const double done = std::clamp(since(start_) / Seconds(expected_end_ - start_), 0.0, 1.0);
  const std::string bar(static_cast<std::size_t>(done * bar_width), '#');
  const std::string line = fmt::format("[{:-<{}}] {}/{} {}", bar, bar_width, begun_, problems_, text);
  // A line that wraps could not be drawn over.
  fmt::print(stderr, "\r{:.{}}\033[K", printable(line), terminal_width() - 1);
  bar_shown_ = true;
}

void Progress::say(const std::string& text) {
  if (quiet_) return;
  clear_bar();
  fmt::print(stderr, "[{}/{}] {}\n", begun_, problems_, printable(text));
}

void Progress::clear_bar() {
  if (std::exchange(bar_shown_, false)) std::fputs("\r\033[K", stderr);
}

}  // namespace kiln::cli
