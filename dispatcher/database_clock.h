#pragma once

#include <algorithm>
#include <atomic>

#include "core/monotonic.h"

namespace depesche::dispatcher {

/// The database's time of day, kept by the monotonic clock. This machine's own may be wrong.
class DatabaseClock {
 public:
  [[nodiscard]] Time time_at(Instant instant) const {
    return Time(instant.time_since_epoch() + offset_.load());
  }
  [[nodiscard]] Instant instant_at(Time time) const {
    return Instant(time.time_since_epoch() - offset_.load());
  }

  /// The database showed `time` between `asked` and `answered`. Corrects no more than that proves.
  void adjust(Time time, Instant asked, Instant answered) {
    offset_ = std::clamp(offset_.load(), time.time_since_epoch() - answered.time_since_epoch(),
                         time.time_since_epoch() - asked.time_since_epoch());
  }

 private:
  std::atomic<Duration> offset_{};
};

}  // namespace depesche::dispatcher
