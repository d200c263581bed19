#include "storage/portal_sessions.h"

namespace depesche::storage {
namespace {

std::optional<PortalGrant> only_grant(const Result& result) {
  if (result.empty()) return std::nullopt;
  PortalGrant grant;
  result[0].into(grant.role, grant.user, grant.https);
  return grant;
}

}  // namespace

Time insert_portal_link(Connection& db, TenantId tenant, Bytes link_hash, const PortalGrant& grant,
                        Duration valid_for) {
  return db
      .query(R"(
      WITH cleared AS (
        DELETE FROM depesche.portal_sessions WHERE token_hash = ANY (ARRAY(
          SELECT token_hash FROM depesche.portal_sessions WHERE expires_at < now() LIMIT 100 FOR UPDATE SKIP LOCKED)))
      INSERT INTO depesche.portal_sessions (tenant_id, token_hash, role, user_name, https, expires_at)
      VALUES ($1, $2, $3, $4, $5, now() + $6)
      RETURNING expires_at)",
             tenant, link_hash, grant.role, grant.user, grant.https, valid_for)
      .value<Time>();
}

std::optional<PortalGrant> turn_link_into_session(Connection& db, const std::string& tenant, Bytes link_hash,
                                                  Bytes session_hash, Duration valid_for) {
  return only_grant(db.query(R"(
      UPDATE depesche.portal_sessions s SET token_hash = $3, opened = true, expires_at = now() + $4
      FROM depesche.tenants n
      WHERE s.token_hash = $2 AND NOT s.opened AND s.expires_at > now() AND n.id = s.tenant_id AND n.public_id = $1
      RETURNING s.role, s.user_name, s.https)",
                             tenant, link_hash, session_hash, valid_for));
}

std::optional<PortalGrant> select_portal_session(Connection& db, const std::string& tenant,
                                                 Bytes session_hash) {
  return only_grant(db.query(R"(
      SELECT s.role, s.user_name, s.https
      FROM depesche.portal_sessions s JOIN depesche.tenants n ON n.id = s.tenant_id
      WHERE s.token_hash = $2 AND s.opened AND s.expires_at > now() AND n.public_id = $1)",
                             tenant, session_hash));
}

void delete_portal_session(Connection& db, Bytes session_hash) {
  db.query("DELETE FROM depesche.portal_sessions WHERE token_hash = $1", session_hash);
}

std::int64_t delete_portal_sessions(Connection& db, TenantId tenant, const std::optional<std::string>& user) {
  return db
      .query(R"(
      DELETE FROM depesche.portal_sessions
      WHERE tenant_id = $1 AND user_name = coalesce($2, user_name) AND expires_at > now())",
             tenant, user)
      .affected();
}

}  // namespace depesche::storage
