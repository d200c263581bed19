// Removing a tenant, in the order of its steps.
#pragma once

#include <vector>

#include "storage/connection.h"

namespace depesche::storage {

/// Marks all its targets as removed, and returns them.
std::vector<TargetId> remove_targets_of(Connection& db, TenantId tenant);

/// Deletes its messages and all that hangs on them, in short transactions.
void erase_traffic(Connection& db, TenantId tenant, const std::vector<TargetId>& targets);

/// Deletes the tenant and its targets. Its audit entries keep who, what and when, but no details.
void delete_tenant(Connection& db, TenantId tenant);

}  // namespace depesche::storage
