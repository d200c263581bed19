#pragma once

#include "core/monotonic.h"

namespace depesche::dispatcher {

/// Decides when to look for new deliveries. At low rates publishers notify, and a slow poll is the
/// safety net. At high rates notifications would make their commits queue, so the worker polls fast.
class Polling {
 public:
  [[nodiscard]] Instant next_look() const;
  /// Whether the next look should also ask publishers not to notify for `suspension`.
  [[nodiscard]] bool should_suspend_notifications(Instant now) const;
  static constexpr Duration suspension = std::chrono::seconds(1);

  void notified(int count, Instant now);
  void look_soon() { expecting_ = true; }
  void looking() { expecting_ = false; }
  /// `suspended_until` is when publishers notify again.
  void looked(Instant started, Instant now, std::int64_t arrivals, Instant suspended_until);

 private:
  void count_activity(int count, Instant now);

  bool expecting_ = true;
  Instant last_look_;
  Duration spacing_{};
  Instant suspended_until_;
  Instant counting_since_;
  int activity_ = 0;
  std::int64_t arrivals_ = 0;
  Duration spacing_for_rate_{};
};

}  // namespace depesche::dispatcher
