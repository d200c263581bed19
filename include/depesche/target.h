#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "depesche/message.h"
#include "depesche/options.h"

namespace depesche {

enum class TargetState : std::uint8_t { active, paused, disabled };

std::string_view to_string(TargetState state);

/// A receiving URL of a tenant.
struct Target {
  std::string id{};
  std::string tenant{};
  std::string url{};
  /// The part of the URL that is safe to show to anyone: URLs often hold tokens.
  std::string host{};
  std::string description{};
  /// Patterns such as "tender.published", "tender.*" or "*".
  std::vector<std::string> events{};
  std::string environment{};
  std::string policy{};
  /// The policy's signature scheme: "standard", "ed25519" or "ryh".
  std::string signature{};
  /// Whether the policy lets show_secret() show the secret again.
  bool secret_visible = true;
  /// Custom headers' values are secrets and are never returned.
  std::vector<std::string> header_names{};
  /// Requests per second.
  std::optional<int> rate_limit{};
  bool ordered = false;
  TargetState state = TargetState::active;
  /// Down to one request in flight, after a 429, 502 or 504.
  bool throttled = false;
  /// Set while the receiver's Retry-After holds the whole target.
  std::optional<Time> held_until{};
  /// The latest failure, unless a success followed.
  std::optional<Time> last_failure_at{};
  /// Its status or cause, in plain words.
  std::optional<std::string> last_failure{};
  std::optional<Time> disabled_at{};
  /// "gone" (it answered 410) or "failing" (for the policy's `disable_after`).
  std::optional<std::string> disabled_reason{};
  Time created_at{};
};

struct NewTarget {
  std::string tenant{};
  std::string url{};
  /// Empty subscribes to everything.
  std::vector<std::string> events{};
  /// May be left out while there is only one environment.
  std::optional<std::string> environment{};
  /// The setting `default_policy` if absent.
  std::optional<std::string> policy{};
  /// Each as "Name: value".
  std::vector<std::string> headers{};
  /// An existing secret to import; a new one is made if absent.
  std::optional<std::string> secret{};
  std::optional<int> rate_limit{};
  bool ordered = false;
  std::string description{};
};

/// Absent fields stay as they are.
struct TargetUpdate {
  std::optional<std::string> url{};
  std::optional<std::vector<std::string>> events{};
  std::optional<std::string> policy{};
  /// Replaces all custom headers.
  std::optional<std::vector<std::string>> headers{};
  /// 0 lifts the limit.
  std::optional<int> rate_limit{};
  std::optional<bool> ordered{};
  std::optional<std::string> description{};
};

struct TargetFilter {
  std::optional<std::string> tenant{};
  std::optional<TargetState> state{};
};

/// Throws Error{invalid} for anything but a state's name.
TargetState parse_target_state(std::string_view name);

/// What a receiver verifies requests with.
struct TargetSecret {
  std::string target{};
  /// The shared secret; for ed25519, the public key.
  std::string value{};
  bool is_public_key = false;
  /// When the last older secret stops signing, during a renewal.
  std::optional<Time> overlap_ends_at{};
};

struct AddedTarget {
  Target target{};
  TargetSecret secret{};
};

/// A target's missed and discarded deliveries that can still be replayed.
struct DeadLetters {
  std::int64_t count = 0;
  std::optional<Time> oldest_expires_at{};
};

struct ResumedTarget {
  Target target{};
  /// Deliveries queued again, if a replay was asked for.
  std::int64_t queued = 0;
  /// What is left to replay.
  DeadLetters dead_letters{};
};

struct TestResult {
  std::string message_id{};
  bool delivered = false;
  /// The answer that counts.
  Attempt attempt{};
  /// The 401 that made a `ryh` target repeat the request with its other key.
  std::optional<Attempt> repeated{};
};

/// A target's attempts on one UTC day.
struct TargetDay {
  std::chrono::sys_days day{};
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
};

}  // namespace depesche
