#pragma once

#include <algorithm>
#include <chrono>

#include "core/monotonic.h"

namespace depesche {

/// Spaces starts evenly, so that no second has more than its limit.
class RateLimit {
 public:
  [[nodiscard]] Instant next_start() const { return next_start_; }

  void note_start(Instant now, int per_second) {
    // Timers fire late, so starts may catch up a little. The longer second pays for that, and for
    // requests that take different times to arrive.
    constexpr Duration catch_up = std::chrono::milliseconds(5);
    constexpr Duration second = std::chrono::milliseconds(1025);
    next_start_ = std::max(next_start_, now - catch_up) + (second + Duration(per_second - 1)) / per_second;
  }

 private:
  Instant next_start_;
};

}  // namespace depesche
