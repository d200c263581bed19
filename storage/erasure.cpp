#include "storage/erasure.h"

#include <fmt/format.h>

#include "storage/planning.h"

namespace depesche::storage {
namespace {

/// Deletes the rows that meet `condition`, a batch at a time.
void erase_rows(Connection& db, std::string_view table, std::string_view condition, const auto& value) {
  // A row's address is unique only within its partition, so the condition is checked again.
  const auto sql = fmt::format(R"(
    DELETE FROM depesche.{0} WHERE ctid = ANY (ARRAY(SELECT ctid FROM depesche.{0} WHERE {1} LIMIT 10000))
                               AND ({1}) IS TRUE)",
                               table, condition);
  for (bool more = true; more;) {
    Transaction transaction(db);
    plan_by_index(db);
    share_segments(db);
    more = db.query(sql, value).affected() > 0;
    transaction.commit();
  }
}

}  // namespace

std::vector<TargetId> remove_targets_of(Connection& db, TenantId tenant) {
  return db.query("UPDATE depesche.targets SET state = 'removed' WHERE tenant_id = $1 RETURNING id", tenant)
      .column<TargetId>();
}

void erase_traffic(Connection& db, TenantId tenant, const std::vector<TargetId>& targets) {
  erase_rows(db, "queue", "target_id = ANY ($1) AND lane >= 0", targets);
  for (const auto* table : {"dead_letters", "attempts", "target_days"}) {
    erase_rows(db, table, "target_id = ANY ($1)", targets);
  }
  for (const auto* table : {"messages", "idempotency_keys", "digest_entries", "outbox"}) {
    erase_rows(db, table, "tenant_id = $1", tenant);
  }
}

void delete_tenant(Connection& db, TenantId tenant) {
  db.query("SELECT FROM depesche.tenants WHERE id = $1 FOR UPDATE", tenant);
  db.query("DELETE FROM depesche.targets WHERE tenant_id = $1", tenant);
  db.query("DELETE FROM depesche.tenants WHERE id = $1", tenant);
  db.query("UPDATE depesche.audit_log SET details = '' WHERE tenant_id = $1", tenant);
}

}  // namespace depesche::storage
