#pragma once

#include <memory>
#include <string>

#include "core/keyring.h"
#include "core/monotonic.h"
#include "core/signing.h"
#include "dispatcher/lanes.h"
#include "scheduler/fair_queue.h"
#include "scheduler/rate_limit.h"
#include "storage/worker_targets.h"
#include "transport/request.h"

namespace depesche::dispatcher {

/// What one tenant has at this worker.
struct TenantLoad {
  int targets = 0;
  int in_flight = 0;
};

/// A target that this worker has claimed. No other worker sends to it, so these plain variables are
/// exact for the whole pool.
struct Target {
  enum class Mode {
    sending,
    waiting,   ///< Paused, or all sending is off.
    disabled,  ///< Its deliveries are set aside as missed,
    removed,   ///< or as cancelled.
  };

  Target(TargetId target_id, std::int64_t& buffered_bytes) : id(target_id), lanes(buffered_bytes) {}

  /// Takes over a new version of the target's row, and returns whether it should `start_sending`.
  bool configure(const storage::ClaimedTarget& row);
  /// Throws if the row's secrets cannot be opened.
  void start_sending(const storage::ClaimedTarget& row, std::shared_ptr<const Policy> row_policy,
                     const Keyring& keyring);

  /// How many requests the rules allow in flight.
  [[nodiscard]] int limit() const { return ordered || observed.health.throttled ? 1 : policy->concurrency; }
  [[nodiscard]] bool may_send() const { return mode == Mode::sending && !leaving; }
  [[nodiscard]] bool has_work() const { return lanes.first_with_work().has_value(); }
  /// Reads do not show what a retry holds back, and no arrival marks the moment that it is cancelled.
  [[nodiscard]] bool may_have_work() const { return has_work() || (ordered && mode == Mode::sending); }
  [[nodiscard]] Standing standing() const;
  /// "tgt_… (host)", for the log.
  [[nodiscard]] std::string label() const;

  const TargetId id;
  TenantId tenant = 0;
  TenantLoad* tenant_load = nullptr;
  std::int64_t share_point = 0;
  std::string public_id;
  int version = -1;
  Mode mode = Mode::waiting;
  std::shared_ptr<const Policy> policy;
  std::shared_ptr<const Endpoint> endpoint;
  std::size_t origin = 0;
  Signer signer;
  std::optional<int> rate_limit;
  bool ordered = false;

  int health_epoch = -1;
  storage::Observations observed;
  Disable disable = Disable::no;  ///< What this worker has concluded in this epoch.
  bool observed_changed = false;
  int successes_to_count = 0;
  int failures_to_count = 0;

  Lanes lanes;
  std::int32_t typical_body_size = 1024;
  int in_flight = 0;
  int unrecorded = 0;
  RateLimit rate;
  Instant held_until;  ///< After a fault on our side.
  Instant last_progress;
  bool slow = false;

  bool leaving = false;  ///< To be released once its requests are recorded.
  bool released = false;

  // Which of the roster's lists it is on.
  bool is_being_read = false;
  bool is_busy = false;
  bool is_setting_aside = false;
  Instant wakes_at;
};

}  // namespace depesche::dispatcher
