#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "depesche/operations.h"
#include "storage/connection.h"

namespace depesche::storage {

void insert_audit_entry(Connection& db, std::string_view actor, std::string_view action,
                        std::optional<TenantId> tenant, std::string_view subject, std::string_view detail);

/// Newest first. `tenant` stands in for the filter's.
std::vector<AuditEntry> audit_entries_before(Connection& db, std::optional<std::int64_t> id,
                                             std::optional<TenantId> tenant, const AuditFilter& filter,
                                             int limit);

}  // namespace depesche::storage
