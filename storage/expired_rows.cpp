#include "storage/expired_rows.h"

#include <fmt/format.h>

namespace depesche::storage {
namespace {

struct Expiry {
  std::string_view table;
  std::string_view condition;
};

constexpr std::array<Expiry, 6> expiries{{
    {"idempotency_keys", "created_at < (SELECT depesche.retention_start())"},
    {"secrets", "expires_at < now()"},
    {"target_days", "day < (now() AT TIME ZONE 'UTC')::date - 7"},
    // The last digest's row is what holds back the next one.
    {"outbox", R"(
      state <> 'waiting' AND next_attempt_at < (SELECT now() - greatest(retention, digest_interval) FROM depesche.settings)
      OR NOT EXISTS (SELECT FROM depesche.tenants n WHERE n.id = expired.tenant_id))"},
    {"digest_entries", "NOT EXISTS (SELECT FROM depesche.tenants n WHERE n.id = expired.tenant_id)"},
    // OFFSET keeps each of these an index lookup.
    {"targets", R"(
      state = 'removed' AND state_since < (SELECT depesche.retention_start())
      AND NOT EXISTS (SELECT FROM depesche.queue WHERE target_id = expired.id AND lane >= 0 OFFSET 0)
      AND NOT EXISTS (SELECT FROM depesche.dead_letters WHERE target_id = expired.id OFFSET 0)
      AND NOT EXISTS (SELECT FROM depesche.attempts WHERE target_id = expired.id OFFSET 0))"},
}};

}  // namespace

void remove_expired_rows(Connection& connection, const std::stop_token& stop) {
  constexpr int batch = 5000;
  for (const auto& [table, condition] : expiries) {
    const auto statement = fmt::format(R"(
      DELETE FROM depesche.{0} WHERE ctid = ANY (ARRAY(
        SELECT ctid FROM depesche.{0} expired WHERE {1} LIMIT {2} FOR UPDATE SKIP LOCKED)))",
                                       table, condition, batch);
    while (!stop.stop_requested() && connection.query(statement).affected() == batch) {
    }
  }
}

}  // namespace depesche::storage
