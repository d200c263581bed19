#include "storage/targets.h"

#include "storage/planning.h"

namespace depesche::storage {
namespace {

constexpr const char* select_target_rows = R"(
  SELECT t.id, t.tenant_id, t.state, t.sealed_headers, t.preferred_secret, p.base, p.overrides,
         t.public_id, n.public_id, t.url, t.description, t.events, t.environment, t.policy, t.header_names,
         t.rate_limit, t.ordered, t.throttled, CASE WHEN t.held_until > now() THEN t.held_until END,
         t.last_failure_at, t.last_failure, CASE WHEN t.state = 'disabled' THEN t.state_since END,
         t.disabled_cause, t.created_at
  FROM depesche.targets t
  JOIN depesche.tenants n ON n.id = t.tenant_id JOIN depesche.policies p ON p.name = t.policy )";

TargetRow read_target_row(const Row& row) {
  TargetRow found;
  auto& t = found.target;
  std::string base;
  std::vector<std::string> overrides;
  row.into(found.id, found.tenant_id, found.state, found.sealed_headers, found.preferred_secret, base,
           overrides, t.id, t.tenant, t.url, t.description, t.events, t.environment, t.policy, t.header_names,
           t.rate_limit, t.ordered, t.throttled, t.held_until, t.last_failure_at, t.last_failure,
           t.disabled_at, t.disabled_reason, t.created_at);
  found.policy = make_policy(base, overrides);
  return found;
}

std::optional<Bytes> header_bytes(const TargetRow& row) {
  return row.sealed_headers ? std::optional(Bytes{*row.sealed_headers}) : std::nullopt;
}

}  // namespace

std::optional<TargetRow> find_target(Connection& db, const std::string& public_id) {
  const auto result = db.query(std::string(select_target_rows) + "WHERE t.public_id = $1", public_id);
  return result.empty() ? std::nullopt : std::optional(read_target_row(result[0]));
}

void lock_target(Connection& db, const std::string& public_id) {
  db.query("SELECT FROM depesche.targets WHERE public_id = $1 FOR UPDATE", public_id);
}

std::vector<TargetRow> targets_after(Connection& db, TargetId id, std::optional<TenantId> tenant,
                                     std::optional<std::string_view> state, int limit) {
  const auto result = db.query(std::string(select_target_rows) + R"(
    WHERE t.id > $1 AND t.state <> 'removed' AND ($2 IS NULL OR t.tenant_id = $2) AND ($3 IS NULL OR t.state = $3)
    ORDER BY t.id LIMIT $4)",
                               id, tenant, state, limit);
  std::vector<TargetRow> rows;
  for (const Row row : result) rows.push_back(read_target_row(row));
  return rows;
}

std::int64_t lock_target_count(Connection& db, TenantId tenant) {
  // Not the tenant's row, which a publisher's ensure_tenant may need.
  db.query("SELECT pg_advisory_xact_lock(hashtext('depesche.targets'), $1)", tenant);
  return db.query("SELECT count(*) FROM depesche.targets WHERE tenant_id = $1 AND state <> 'removed'", tenant)
      .value<std::int64_t>();
}

std::vector<TargetId> all_target_ids(Connection& db) {
  return db.query("SELECT id FROM depesche.targets WHERE state <> 'removed'").column<TargetId>();
}

std::optional<std::string> environment_in_use_outside(Connection& db,
                                                      const std::vector<std::string>& environments) {
  return db
      .query(R"(
    SELECT min(environment) FROM depesche.targets WHERE state <> 'removed' AND environment <> ALL ($1))",
             environments)
      .value<std::optional<std::string>>();
}

TargetId insert_target(Connection& db, const TargetRow& row) {
  const auto& t = row.target;
  return db
      .query(R"(
    INSERT INTO depesche.targets (public_id, tenant_id, environment, url, description, events, policy,
                                  sealed_headers, header_names, rate_limit, ordered)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11) RETURNING id)",
             t.id, row.tenant_id, t.environment, t.url, t.description, t.events, t.policy, header_bytes(row),
             t.header_names, t.rate_limit, t.ordered)
      .value<TargetId>();
}

void update_target(Connection& db, const TargetRow& row) {
  const auto& t = row.target;
  db.query(R"(
    UPDATE depesche.targets SET (url, description, events, policy, sealed_headers, header_names, rate_limit, ordered)
                              = ($2, $3, $4, $5, $6, $7, $8, $9) WHERE id = $1)",
           row.id, t.url, t.description, t.events, t.policy, header_bytes(row), t.header_names, t.rate_limit,
           t.ordered);
}

void set_target_state(Connection& db, TargetId id, std::string_view state) {
  db.query(R"(
    UPDATE depesche.targets SET state = $2, state_since = now(), disabled_cause = NULL
    WHERE id = $1 AND state <> $2)",
           id, state);
}

void clear_failures(Connection& db, TargetId id) {
  db.query(R"(
    UPDATE depesche.targets
    SET health_epoch = health_epoch + 1, failing_for = '0', last_failure_at = NULL, last_failure = NULL
    WHERE id = $1)",
           id);
}

void clear_throttle(Connection& db, TargetId id) {
  db.query(R"(
    UPDATE depesche.targets SET throttled = false, held_until = NULL, answers_quickly = false WHERE id = $1)",
           id);
}

bool set_aside_batch(Connection& db, TargetId id) {
  return db.query("SELECT depesche.set_aside($1, 5000)", id).value<int>() > 0;
}

DeadLetters count_dead_letters(Connection& db, TargetId id, std::optional<int> most) {
  const Snapshot snapshot(db);
  const auto result = db.query(R"(
    SELECT count(*), min(ended_at) + (SELECT retention FROM depesche.settings) FROM (
      SELECT ended_at FROM depesche.dead_letters WHERE target_id = $1 AND state IN ('discarded', 'missed')
      UNION ALL
      SELECT now() FROM depesche.queue
      WHERE target_id = $1 AND lane >= 0 AND (SELECT state FROM depesche.targets WHERE id = $1) = 'disabled'
      LIMIT $2) counted)",
                               id, most);
  DeadLetters letters;
  result[0].into(letters.count, letters.oldest_expires_at);
  return letters;
}

std::vector<TargetDay> last_seven_days(Connection& db, TargetId id) {
  const auto result = db.query(R"(
    SELECT today - ago - date 'epoch', coalesce(succeeded, 0), coalesce(failed, 0)
    FROM CAST(now() AT TIME ZONE 'UTC' AS date) today CROSS JOIN generate_series(0, 6) ago
    LEFT JOIN depesche.target_days ON target_id = $1 AND day = today - ago
    ORDER BY 1)",
                               id);
  std::vector<TargetDay> days;
  for (const Row row : result) {
    days.push_back({.day = std::chrono::sys_days(std::chrono::days(row.get<int>(0))),
                    .succeeded = row.get<std::int64_t>(1),
                    .failed = row.get<std::int64_t>(2)});
  }
  return days;
}

}  // namespace depesche::storage
