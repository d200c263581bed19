#include "storage/digests.h"

namespace depesche::storage {
namespace {

/// Looking for due digests reads all entries, so the workers together do it only now and then.
bool take_digest_turn(Connection& connection) {
  return connection
             .prepared(R"(
    UPDATE depesche.upkeep SET ran_at = now() FROM depesche.settings
    WHERE job = 'digests' AND mail AND ran_at < now() - least(digest_interval / 24, '5 minutes')
      AND EXISTS (SELECT FROM depesche.digest_entries))")
             .affected() > 0;
}

}  // namespace

void queue_digests(Connection& connection) {
  if (!take_digest_turn(connection)) return;
  const auto tenants = connection.query(R"(
    SELECT tenant_id FROM depesche.digest_entries GROUP BY tenant_id
    HAVING min(discarded_at) <= (SELECT now() - digest_interval FROM depesche.settings))");
  for (const auto tenant : tenants.column<TenantId>()) {
    connection.query("SELECT depesche.queue_digest($1, $2)", tenant, longest_digest);
  }
}

Digest read_digest(Connection& connection, std::int64_t mail_id) {
  Digest digest;
  for (const auto row : connection.query(R"(
         SELECT d->>0, d->>1, d->>2, d->>3, d->>4, d->>5, more
         FROM (SELECT details->'discards' AS discards, (details->'more')::bigint AS more
               FROM depesche.outbox WHERE id = $1 OFFSET 0) digest, jsonb_array_elements(discards) d)",
                                         mail_id)) {
    auto& [message, event_type, target, host, cause, discarded_at] = digest.discards.emplace_back();
    row.into(message, event_type, target, host, cause, discarded_at, digest.more);
  }
  return digest;
}

}  // namespace depesche::storage
