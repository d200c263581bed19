// What an operator configures and watches.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "depesche/options.h"

namespace depesche {

struct MigrationResult {
  /// Migrations that this call ran.
  int applied = 0;
  int version = 0;
};

/// Keys and values, as typed: {"timeout", "15s"}.
using PolicyValues = std::vector<std::pair<std::string, std::string>>;

struct PolicyInfo {
  std::string name{};
  bool built_in = false;
  PolicyValues values{};
};

/// When one attempt comes, counted from the first.
struct ScheduledAttempt {
  int number = 0;
  /// The wait since the attempt before, without jitter.
  Duration delay{};
  /// With no jitter.
  Duration earliest{};
  /// With the most jitter.
  Duration latest{};
};

struct Schedule {
  std::string policy{};
  std::vector<ScheduledAttempt> attempts{};
  Duration deadline{};
  std::optional<Duration> outage{};
  /// The number of the attempt that delivers a message from the outage's start, if any does.
  std::optional<int> gets_through{};
};

struct Setting {
  std::string key{};
  std::string value{};
  std::string description{};
};

struct AuditEntry {
  std::int64_t id = 0;
  Time at{};
  std::string actor{};
  /// Such as "target.pause".
  std::string action{};
  std::optional<std::string> tenant{};
  /// The id or name of what was acted on.
  std::string subject{};
  std::string detail{};
};

struct AuditFilter {
  std::optional<std::string> tenant{};
  std::optional<std::string> subject{};
  std::optional<Time> since{};
};

struct WorkerStatus {
  std::string id{};
  /// Host and process.
  std::string name{};
  Time started_at{};
  /// Its share: the targets it holds.
  std::int64_t targets = 0;
  bool sends_mail = false;
};

struct Status {
  bool sending = true;
  std::vector<WorkerStatus> workers{};

  /// Pending deliveries.
  std::int64_t backlog = 0;
  /// A large backlog is estimated, since counting it would take longer than the answer is worth.
  bool backlog_is_estimate = false;
  /// The age of the oldest message that awaits its first attempt at an active target.
  std::optional<Duration> backlog_age{};

  std::int64_t active_targets = 0;
  std::int64_t paused_targets = 0;
  std::int64_t disabled_targets = 0;
  std::int64_t throttled_targets = 0;

  bool mail_enabled = true;
  std::int64_t mail_waiting = 0;
  /// Mail that the server refused for good.
  std::int64_t mail_refused = 0;
  std::optional<std::string> mail_error{};
  /// Whether any live worker has an SMTP server.
  bool smtp_configured = false;
};

enum class CheckResult : std::uint8_t { ok, warning, failed };

/// One finding of Admin::doctor().
struct Check {
  std::string name{};
  CheckResult result = CheckResult::ok;
  std::string detail{};
  /// What to do about it; empty if all is well.
  std::string fix{};
};

}  // namespace depesche
