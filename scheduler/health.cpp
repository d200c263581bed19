#include "scheduler/health.h"

#include <algorithm>

#include "core/success.h"

namespace depesche {
namespace {

constexpr Duration longest_hold = std::chrono::minutes(15);

void note_success(Health& health, const Policy& policy, const AttemptResult& attempt) {
  health.failing_for = {};
  health.last_failure_at.reset();
  if (!health.throttled || attempt.started_at < health.throttled_since) return;
  if (++health.successes_in_a_row >= policy.recover_after) {
    health.throttled = false;
    health.successes_in_a_row = 0;
  }
}

void spare_receiver(Health& health, const AttemptResult& attempt) {
  health.successes_in_a_row = 0;
  if (!health.throttled && (attempt.status == 429 || attempt.status == 502 || attempt.status == 504)) {
    health.throttled = true;
    health.throttled_since = attempt.ended_at;
  }
  if (attempt.retry_after && (attempt.status == 429 || attempt.status == 503)) {
    const auto until = attempt.ended_at + std::min(*attempt.retry_after, longest_hold);
    health.held_until = std::max(until, health.held_until.value_or(until));
  }
}

}  // namespace

Disable note_attempt(Health& health, const Policy& policy, const AttemptResult& attempt) {
  if (is_success(attempt.status)) {
    note_success(health, policy, attempt);
    return Disable::no;
  }
  spare_receiver(health, attempt);
  const auto gap = attempt.ended_at - health.last_failure_at.value_or(attempt.ended_at);
  health.failing_for += std::clamp(gap, Duration(), policy.disable_after / 4);
  health.last_failure_at = attempt.ended_at;
  if (attempt.status == 410) return Disable::gone;
  return health.failing_for >= policy.disable_after ? Disable::failing : Disable::no;
}

}  // namespace depesche
