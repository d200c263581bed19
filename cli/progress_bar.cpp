#include "cli/progress_bar.h"

#include <unistd.h>

#include <algorithm>

#include "cli/output.h"

namespace depesche::cli {

ProgressBar::~ProgressBar() {
  if (drawn_) write_raw("\r\033[K", stderr);
}

ReplayProgress ProgressBar::callback() {
  return [this](std::int64_t queued, double done) { show(queued, std::clamp(done, 0.0, 1.0)); };
}

void ProgressBar::show(std::int64_t queued, double done) {
  constexpr int bar_width = 30;
  const auto figures = fmt::format("{:3.0f}%  {} queued", done * 100, queued);
  const auto now = std::chrono::steady_clock::now();
  if (isatty(STDERR_FILENO) != 0) {
    const std::string filled(static_cast<std::size_t>(done * bar_width), '#');
    write_raw(fmt::format("\r[{:.<{}}] {}", filled, bar_width, figures), stderr);
    drawn_ = true;
  } else if (now - last_line_ >= std::chrono::seconds(5)) {
    note(figures);
    last_line_ = now;
  }
}

}  // namespace depesche::cli
