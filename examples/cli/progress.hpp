#pragma once

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <string>

#include "output.hpp"
#include "troupe/core/stopwatch.hpp"

namespace troupe::cli {

/// Such as 2:05.
inline std::string minutes(double seconds) {
  const long whole = std::lround(seconds);
  return message(whole / 60, ':', std::setfill('0'), std::setw(2), whole % 60);
}

/// A bar that is redrawn in place on a terminal. Elsewhere it is a plain line for each epoch,
/// or for each tenth of a long run.
class ProgressBar {
 public:
  /// `done` is the share of the run that lies before it.
  explicit ProgressBar(double done) : start_(done) {}
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() {
    if (live_) std::fputs("\r\033[K", stderr);
  }

  /// Before each step. `epoch` counts from 1.
  void step(double done, int epoch, int epochs) {
    done_ = done, epoch_ = epoch, epochs_ = epochs;
    if (!live_ || watch_.seconds() < next_draw_) return;
    next_draw_ = watch_.seconds() + 0.1;
    constexpr int cells = 20;
    const int full = static_cast<int>(done * cells);
    std::string line =
        message('[', std::string(full, '#'), std::string(cells - full, '-'), "] ", status());
    // A line that wraps could not be redrawn.
    if (winsize size{}; ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) {
      line.resize(std::min<std::size_t>(line.size(), size.ws_col - 1));
    }
    std::fputs(('\r' + line + "\033[K").c_str(), stderr);
  }

  void finish_epoch(std::string scores) {
    scores_ = std::move(scores);
    if (!live_ && (epochs_ <= 20 || (epochs_ - epoch_) % (epochs_ / 10) == 0)) notice(status());
  }

 private:
  static bool on_terminal() {
    const char* terminal = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 && terminal != nullptr && terminal != std::string("dumb");
  }

  std::string status() const {
    std::string text = message("epoch ", epoch_, '/', epochs_);
    if (done_ > start_) {
      text += "  " + minutes(watch_.seconds() * (1 - done_) / (done_ - start_)) + " left";
    }
    return text + "  " + scores_;
  }

  double start_;
  bool live_ = !follows && on_terminal();
  Stopwatch watch_;
  double next_draw_ = 0;
  double done_ = 0;
  int epoch_ = 0;
  int epochs_ = 0;
  std::string scores_;
};

}  // namespace troupe::cli
