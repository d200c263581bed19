#include "scheduler/retry.h"

#include <algorithm>

namespace depesche {
namespace {

using namespace std::chrono_literals;

/// The latest start for a last attempt. The margin is the time a worker may take to get to it.
Time latest_start(const Policy& policy, Time deadline) {
  return deadline - policy.timeout - std::min<Duration>(10s, policy.deadline / 20);
}

}  // namespace

std::variant<Retry, Discard> after_failure(const Policy& policy, const Failure& failure, double random) {
  const auto delays = static_cast<int>(policy.retry_delays.size());
  const auto latest = latest_start(policy, failure.deadline);
  if (failure.attempt > delays) return Discard::attempts;
  // An attempt that was moved up started at `latest`, so this also makes it the last.
  if (failure.ended_at >= latest) return Discard::deadline;

  const auto time_left = latest - failure.ended_at;
  const auto retry_after = failure.retry_after.value_or(0s);
  if (retry_after > time_left) return Discard::retry_after;

  const auto delay = policy.retry_delays[failure.attempt - 1];
  const auto jittered = delay + std::chrono::duration_cast<Duration>(delay * policy.jitter * random);
  return Retry{failure.ended_at + std::min(std::max(jittered, retry_after), time_left)};
}

std::optional<Duration> time_allowed(const Policy& policy, std::optional<Time> deadline, Time now) {
  if (!deadline) return policy.timeout;
  if (*deadline - now < 1ms) return std::nullopt;
  return std::min(policy.timeout, *deadline - now);
}

std::vector<Duration> timetable(const Policy& policy, double random) {
  std::vector<Duration> starts;
  for (Failure failure{.deadline = Time(policy.deadline)};; ++failure.attempt) {
    starts.push_back(failure.ended_at.time_since_epoch());
    const auto next = after_failure(policy, failure, random);
    if (!std::holds_alternative<Retry>(next)) return starts;
    failure.ended_at = std::get<Retry>(next).at;
  }
}

}  // namespace depesche
