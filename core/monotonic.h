#pragma once

#include <chrono>
#include <ctime>

#include "depesche/options.h"

namespace depesche {

/// Never jumps, and unlike `steady_clock` it counts a suspension of the machine, as a lease must.
struct Monotonic {
  using duration = Duration;

  static std::chrono::time_point<Monotonic> now() noexcept {
    timespec time{};
    clock_gettime(CLOCK_BOOTTIME, &time);
    return std::chrono::time_point<Monotonic>(std::chrono::seconds(time.tv_sec) +
                                              Duration(time.tv_nsec / 1000));
  }
};

using Instant = std::chrono::time_point<Monotonic>;

}  // namespace depesche
