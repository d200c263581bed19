#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/policy.h"

namespace depesche {

/// What a target's answers so far mean for its next requests.
struct Health {
  bool throttled = false;
  int successes_in_a_row = 0;  ///< While throttled.
  Time throttled_since;        ///< Not stored: whoever loads the health has no earlier request in flight.
  std::optional<Time> held_until;
  Duration failing_for{};
  std::optional<Time> last_failure_at;

  bool operator==(const Health&) const = default;
};

struct AttemptResult {
  Time started_at;
  Time ended_at;
  int status = 0;  ///< 0 if there was none.
  std::optional<Duration> retry_after;
};

enum class Disable { no, gone, failing };

/// Updates `health` for one attempt, and says whether that disables the target.
Disable note_attempt(Health& health, const Policy& policy, const AttemptResult& attempt);

}  // namespace depesche
