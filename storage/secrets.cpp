#include "storage/secrets.h"

namespace depesche::storage {
namespace {

/// `select` yields id, sealed bytes and the target's public id; `update` takes the ids and the new bytes.
void reseal_rows(Connection& db, const char* select, const char* update, const std::vector<TargetId>& targets,
                 const Reseal& reseal) {
  std::vector<std::int64_t> ids;
  std::vector<std::string> sealed;
  for (const Row row : db.query(select, targets)) {
    ids.push_back(row.get<std::int64_t>(0));
    sealed.push_back(reseal(row.get<std::string>(1), row.get<std::string>(2)));
  }
  db.query(update, ids, column_of(sealed, [](const std::string& text) { return Bytes{text}; }));
}

}  // namespace

std::vector<SealedSecret> valid_secrets(Connection& db, TargetId target) {
  const auto result = db.query(R"(
    SELECT id, sealed, expires_at FROM depesche.secrets
    WHERE target_id = $1 AND (expires_at IS NULL OR expires_at > clock_timestamp()) ORDER BY id DESC)",
                               target);
  std::vector<SealedSecret> secrets;
  for (const Row row : result) {
    auto& secret = secrets.emplace_back();
    row.into(secret.id, secret.sealed, secret.expires_at);
  }
  return secrets;
}

void add_secret(Connection& db, TargetId target, const std::string& sealed, Duration overlap) {
  db.query(R"(
    WITH expired AS (DELETE FROM depesche.secrets WHERE target_id = $1 AND expires_at <= clock_timestamp()),
         outgoing AS (UPDATE depesche.secrets SET expires_at = clock_timestamp() + $3
                      WHERE target_id = $1 AND expires_at IS NULL)
    INSERT INTO depesche.secrets (target_id, sealed) VALUES ($1, $2))",
           target, Bytes{sealed}, overlap);
}

void delete_secrets(Connection& db, TargetId target) {
  db.query("DELETE FROM depesche.secrets WHERE target_id = $1", target);
}

std::vector<TargetId> lock_targets_to_reseal(Connection& db, TargetId after, const std::string& fingerprint) {
  // Sealed bytes begin with their key's fingerprint.
  return db
      .query(R"(
    SELECT id FROM depesche.targets t
    WHERE id > $1 AND (position($2 IN sealed_headers) <> 1 OR (
      SELECT bool_or(position($2 IN sealed) <> 1) FROM depesche.secrets WHERE target_id = t.id))
    ORDER BY id LIMIT 500 FOR UPDATE)",
             after, Bytes{fingerprint})
      .column<TargetId>();
}

void reseal_targets(Connection& db, const std::vector<TargetId>& targets, const Reseal& reseal) {
  reseal_rows(
      db, R"(
    SELECT s.id, s.sealed, t.public_id FROM depesche.targets t JOIN depesche.secrets s ON s.target_id = t.id
    WHERE t.id = ANY ($1))",
      "UPDATE depesche.secrets s SET sealed = u.sealed FROM unnest($1, $2) u (id, sealed) WHERE s.id = u.id",
      targets, reseal);
  reseal_rows(db, R"(
    SELECT id, sealed_headers, public_id FROM depesche.targets WHERE id = ANY ($1) AND sealed_headers IS NOT NULL)",
              R"(
    UPDATE depesche.targets t SET sealed_headers = u.sealed FROM unnest($1, $2) u (id, sealed) WHERE t.id = u.id)",
              targets, reseal);
}

std::vector<std::string> workers_without_key(Connection& db, const std::string& fingerprint) {
  return db
      .query("SELECT name FROM depesche.workers WHERE expires_at > now() AND $1 <> ALL (key_fingerprints)",
             fingerprint)
      .column<std::string>();
}

}  // namespace depesche::storage
