#pragma once

#include "depesche/message.h"

namespace depesche::cli {

/// Shows a replay's progress on standard error: a bar on a terminal, else a line every few seconds.
class ProgressBar {
 public:
  ProgressBar() = default;
  ~ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;

  /// Valid for as long as the bar is.
  ReplayProgress callback();

 private:
  void show(std::int64_t queued, double done);

  std::chrono::steady_clock::time_point last_line_ = std::chrono::steady_clock::now();
  bool drawn_ = false;
};

}  // namespace depesche::cli
