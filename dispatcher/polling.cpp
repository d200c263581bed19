#include "dispatcher/polling.h"

#include <algorithm>
#include <utility>

namespace depesche::dispatcher {
namespace {

using namespace std::chrono_literals;

constexpr Duration safety_poll = 250ms;
constexpr Duration longest_spacing = 10ms;
/// Publishers that saw the suspension may commit a little after it has ended.
constexpr Duration suspension_overhang = 100ms;

// 400 notifications a second begin a suspension, and 100 finds a second extend it.
constexpr Duration activity_window = 100ms;
constexpr int busy_activity = 40;
constexpr int activity_per_find = 4;

}  // namespace

Instant Polling::next_look() const {
  if (expecting_) return last_look_ + spacing_;
  return last_look_ + (last_look_ < suspended_until_ + suspension_overhang ? std::max<Duration>(spacing_, 1ms)
                                                                           : safety_poll);
}

bool Polling::should_suspend_notifications(Instant now) const {
  return activity_ >= busy_activity && now + suspension / 2 > suspended_until_;
}

void Polling::notified(int count, Instant now) {
  expecting_ = expecting_ || count > 0;
  count_activity(count, now);
}

void Polling::looked(Instant started, Instant now, std::int64_t arrivals, Instant suspended_until) {
  last_look_ = started;
  suspended_until_ = suspended_until;
  // Looking takes a fixed part of the database's time, so batches grow with its load.
  spacing_ = (3 * spacing_ + std::min(std::max(4 * (now - started), spacing_for_rate_), longest_spacing)) / 4;
  arrivals_ += arrivals;
  if (arrivals > 0 && now < suspended_until) count_activity(activity_per_find, now);
}

void Polling::count_activity(int count, Instant now) {
  if (now - counting_since_ > activity_window) {
    // Past a thousand messages a second, small batches would take the processor from the publishers.
    const double thousands = static_cast<double>(std::exchange(arrivals_, 0)) /
                             std::chrono::duration<double, std::milli>(now - counting_since_).count();
    spacing_for_rate_ =
        std::chrono::duration_cast<Duration>(std::clamp(thousands - 1, 0.0, 2.0) * longest_spacing / 2);
    counting_since_ = now;
    activity_ = 0;
  }
  activity_ += count;
}

}  // namespace depesche::dispatcher
