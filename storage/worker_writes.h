#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scheduler/retry.h"
#include "storage/queue_reads.h"
#include "storage/worker_targets.h"

namespace depesche::storage {

struct Delivered {};
/// The request is logged, but was repeated at once, and the repeat counts instead.
struct Repeated {};
using Fate = std::variant<Delivered, Retry, Discard, Repeated>;

/// One request, and what follows from it.
struct Outcome {
  DeliveryKey key;
  std::int32_t segment = 0;
  Time started_at;
  std::int32_t duration_ms = 0;
  std::optional<std::int16_t> number;
  std::optional<std::int16_t> status;
  std::optional<std::string> error;
  std::optional<std::string> response;
  Time deadline;
  Fate fate;
};

/// Everything that a worker writes in one transaction.
struct Batch {
  struct Observed {
    TargetId target = 0;
    int health_epoch = 0;
    Observations observations;
    Disable disable = Disable::no;
  };
  struct Counts {
    TargetId target = 0;
    int succeeded = 0;
    int failed = 0;
  };
  struct Acknowledgement {
    TargetId target = 0;
    int version = 0;
  };

  std::vector<Outcome> outcomes;
  std::vector<Observed> observed;  ///< At most one per target.
  std::vector<Counts> counts;
  std::vector<Acknowledgement> acknowledged;
  std::vector<TargetId> released;

  [[nodiscard]] bool changes_targets() const {
    return !observed.empty() || !counts.empty() || !acknowledged.empty() || !released.empty();
  }
};

/// Returns false, having written nothing, if the worker's lease has been ended. Set `maybe_recorded`
/// when an earlier call with this batch failed, since it may have committed all the same.
bool record(Connection& db, WorkerId worker, const Batch& batch, bool maybe_recorded);

struct RetryProgress {
  Time advanced_until;
  std::optional<Time> next_due;
  int made_due = 0;
  int discarded = 0;
};

/// Makes due the waiting retries whose time, from `since` on, has come. Discards those past their deadline.
RetryProgress advance_retries(Connection& db, Time since);

/// Ends some pending deliveries of each disabled or removed target. Returns the targets that may have more.
std::vector<TargetId> set_aside_some(Connection& db, const std::vector<TargetId>& targets);

}  // namespace depesche::storage
