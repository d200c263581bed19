#include "storage/audit.h"

namespace depesche::storage {

void insert_audit_entry(Connection& db, std::string_view actor, std::string_view action,
                        std::optional<TenantId> tenant, std::string_view subject, std::string_view detail) {
  db.query(R"(
    INSERT INTO depesche.audit_log (actor, action, tenant_id, subject, details) VALUES ($1, $2, $3, $4, $5))",
           actor, action, tenant, subject, detail);
}

std::vector<AuditEntry> audit_entries_before(Connection& db, std::optional<std::int64_t> id,
                                             std::optional<TenantId> tenant, const AuditFilter& filter,
                                             int limit) {
  const auto result = db.query(R"(
    SELECT a.id, a.at, a.actor, a.action, n.public_id, a.subject, a.details
    FROM depesche.audit_log a LEFT JOIN depesche.tenants n ON n.id = a.tenant_id
    WHERE ($1 IS NULL OR a.id < $1) AND ($2 IS NULL OR a.tenant_id = $2)
      AND ($3 IS NULL OR a.subject = $3) AND ($4 IS NULL OR a.at >= $4)
    ORDER BY a.id DESC LIMIT $5)",
                               id, tenant, filter.subject, filter.since, limit);
  std::vector<AuditEntry> entries;
  for (const Row row : result) {
    auto& entry = entries.emplace_back();
    row.into(entry.id, entry.at, entry.actor, entry.action, entry.tenant, entry.subject, entry.detail);
  }
  return entries;
}

}  // namespace depesche::storage
