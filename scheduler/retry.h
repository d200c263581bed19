#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "core/policy.h"

namespace depesche {

/// A failed attempt, as far as the schedule depends on it.
struct Failure {
  int attempt = 1;  ///< Counted from 1.
  Time ended_at;
  Time deadline;
  std::optional<Duration> retry_after;
};

struct Retry {
  Time at;
};

enum class Discard { attempts, deadline, retry_after };

/// What follows a failure. `random` is uniform in [0, 1].
std::variant<Retry, Discard> after_failure(const Policy& policy, const Failure& failure, double random);

/// How long a request that starts `now` may take; empty if the deadline has passed. A delivery has
/// no deadline until its first attempt.
std::optional<Duration> time_allowed(const Policy& policy, std::optional<Time> deadline, Time now);

/// When each attempt comes, counted from the first, if every one fails at once and each jitter draws
/// `random`.
std::vector<Duration> timetable(const Policy& policy, double random);

}  // namespace depesche
