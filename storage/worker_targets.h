#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/sealed.h"
#include "scheduler/health.h"
#include "scheduler/share.h"
#include "storage/connection.h"

// How a worker claims targets and reads what it needs to send to them.
namespace depesche::storage {

struct Claims {
  std::vector<TargetId> won;
  std::vector<TargetId> taken;   ///< Another worker still has them.
  std::vector<TargetId> erased;  ///< They no longer exist.
};

Claims claim_targets(Connection& db, WorkerId worker, const std::vector<TargetId>& targets);

/// Everything in a target's row that its worker writes.
struct Observations {
  Health health;
  std::string last_failure;
  bool answers_quickly = false;
  std::int64_t preferred_secret = 0;
};

struct ClaimedTarget {
  TargetId id = 0;
  TenantId tenant = 0;
  std::int64_t share_point = 0;
  std::string public_id;
  std::string url;
  std::string policy_base;
  std::vector<std::string> policy_overrides;
  std::optional<std::string> sealed_headers;
  std::vector<SealedSecret> secrets;
  std::optional<int> rate_limit;
  bool ordered = false;
  std::string state;
  bool sending = true;
  int version = 0;
  int acknowledged_version = 0;
  int health_epoch = 0;
  Observations observations;
};

/// Call it after the claim has committed: a command that did not see the claim is then seen here.
std::vector<ClaimedTarget> load_targets(Connection& db, const std::vector<TargetId>& targets);

}  // namespace depesche::storage
