#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "storage/connection.h"

namespace depesche::storage {

/// A ReplayRequest in the database's terms.
struct ReplaySelection {
  std::optional<TenantId> tenant;
  std::optional<TargetId> target;
  /// Only missed and discarded deliveries, rather than all.
  bool missed = false;
  std::optional<MessageId> message;
  std::vector<std::string> type_patterns;
  MessageId after;
  MessageId up_to;
  /// What ends later may be a retry that this very replay has made due.
  Time ended_before = Time::max();
  bool dry_run = false;
};

/// One stretch of an index to replay from: a target's dead letters, or a tenant's messages in one
/// environment.
struct ReplayRun {
  TenantId tenant = 0;
  std::string environment;
  std::vector<TargetId> targets;
  MessageId first;
  MessageId last;
};

struct ReplayedBatch {
  /// Where the next batch starts; the run's `last` if there is none.
  MessageId up_to;
  std::int64_t queued = 0;
  std::int64_t made_due = 0;
};

/// The runs that hold anything, for the targets that can receive.
std::vector<ReplayRun> replay_runs(Connection& db, const ReplaySelection& selection);

/// Replays a batch of the run from just after `cursor`. It belongs in a transaction.
ReplayedBatch replay_batch(Connection& db, const ReplaySelection& selection, const ReplayRun& run,
                           const MessageId& cursor);

/// Makes the selected retries that are waiting due now, and returns how many. It belongs in a transaction.
std::int64_t hurry_retries(Connection& db, const ReplaySelection& selection);

/// How many of the selected targets are in this state.
std::int64_t count_selected_targets(Connection& db, const ReplaySelection& selection, std::string_view state);

}  // namespace depesche::storage
