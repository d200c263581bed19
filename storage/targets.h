#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/policy.h"
#include "depesche/target.h"
#include "storage/connection.h"

namespace depesche::storage {

struct TargetRow {
  TargetId id = 0;
  TenantId tenant_id = 0;
  /// Without `host`, `signature`, `secret_visible` and `state`, which follow from the rest.
  Target target;
  /// A TargetState's name, or "removed".
  std::string state;
  Policy policy;
  std::optional<std::string> sealed_headers;
  std::optional<std::int64_t> preferred_secret;
};

std::optional<TargetRow> find_target(Connection& db, const std::string& public_id);
/// Keeps other commands from changing the target until the transaction ends.
void lock_target(Connection& db, const std::string& public_id);
/// Oldest first, without the removed ones.
std::vector<TargetRow> targets_after(Connection& db, TargetId id, std::optional<TenantId> tenant,
                                     std::optional<std::string_view> state, int limit);
/// How many targets the tenant has. Others who ask wait until the transaction ends.
std::int64_t lock_target_count(Connection& db, TenantId tenant);
std::vector<TargetId> all_target_ids(Connection& db);
/// The environment of some target that is in none of these.
std::optional<std::string> environment_in_use_outside(Connection& db,
                                                      const std::vector<std::string>& environments);

TargetId insert_target(Connection& db, const TargetRow& row);
/// Writes what an owner can edit.
void update_target(Connection& db, const TargetRow& row);
void set_target_state(Connection& db, TargetId id, std::string_view state);
/// Forgets how long it has been failing.
void clear_failures(Connection& db, TargetId id);
/// Forgets the throttle, the hold and whatever else was learnt about the old URL.
void clear_throttle(Connection& db, TargetId id);

/// Ends a batch of a disabled or removed target's pending deliveries. False if there were none.
bool set_aside_batch(Connection& db, TargetId id);

DeadLetters count_dead_letters(Connection& db, TargetId id, std::optional<int> most);
std::vector<TargetDay> last_seven_days(Connection& db, TargetId id);

}  // namespace depesche::storage
