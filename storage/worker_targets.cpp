#include "storage/worker_targets.h"

namespace depesche::storage {

Claims claim_targets(Connection& db, WorkerId worker, const std::vector<TargetId>& targets) {
  Claims claims;
  if (targets.empty()) return claims;
  // A worker that joined after this statement's snapshot would look dead, so the owner that the
  // snapshot saw must still be the owner once the row is locked.
  const auto result = db.prepared(R"(
    WITH seen AS MATERIALIZED (
      SELECT t.id, t.worker_id, EXISTS (SELECT FROM depesche.workers w WHERE w.id = t.worker_id) AS owned
      FROM depesche.targets t WHERE t.id = ANY ($2)),
    free AS (
      SELECT t.id FROM seen JOIN depesche.targets t USING (id)
      WHERE NOT seen.owned AND t.worker_id IS NOT DISTINCT FROM seen.worker_id FOR NO KEY UPDATE OF t SKIP LOCKED),
    won AS (
      UPDATE depesche.targets SET worker_id = $1, acknowledged_version = version
      WHERE id = ANY (ARRAY(SELECT id FROM free)) RETURNING id)
    SELECT id, id IN (SELECT id FROM seen), id IN (SELECT id FROM won UNION ALL SELECT id FROM seen WHERE worker_id = $1)
    FROM unnest($2) id)",
                                  worker, targets);
  for (const Row row : result) {
    auto& others = row.get<bool>(1) ? claims.taken : claims.erased;
    (row.get<bool>(2) ? claims.won : others).push_back(row.get<TargetId>(0));
  }
  return claims;
}

std::vector<ClaimedTarget> load_targets(Connection& db, const std::vector<TargetId>& targets) {
  std::vector<ClaimedTarget> loaded;
  if (targets.empty()) return loaded;
  const auto result = db.prepared(R"(
    SELECT t.id, t.tenant_id, depesche.share_point(t.id), t.public_id, t.url, p.base, p.overrides, t.sealed_headers,
           t.rate_limit, t.ordered, t.state, (SELECT sending FROM depesche.settings), t.version,
           t.acknowledged_version, t.health_epoch,
           t.throttled, t.recent_successes, t.held_until, t.failing_for, t.last_failure_at,
           coalesce(t.last_failure, ''), t.answers_quickly, coalesce(t.preferred_secret, 0), s.*
    FROM depesche.targets t JOIN depesche.policies p ON p.name = t.policy, LATERAL (
      SELECT coalesce(array_agg(id), '{}'), coalesce(array_agg(sealed), '{}'),
             coalesce(array_agg(expires_at), '{}')
      FROM depesche.secrets WHERE target_id = t.id AND coalesce(expires_at, 'infinity') > now()) s
    WHERE t.id = ANY ($1))",
                                  targets);
  for (const Row row : result) {
    auto& target = loaded.emplace_back();
    auto& [health, last_failure, answers_quickly, preferred_secret] = target.observations;
    std::vector<std::int64_t> ids;
    std::vector<std::string> sealed;
    std::vector<std::optional<Time>> ends;
    row.into(target.id, target.tenant, target.share_point, target.public_id, target.url, target.policy_base,
             target.policy_overrides, target.sealed_headers, target.rate_limit, target.ordered, target.state,
             target.sending, target.version, target.acknowledged_version, target.health_epoch,
             health.throttled, health.successes_in_a_row, health.held_until, health.failing_for,
             health.last_failure_at, last_failure, answers_quickly, preferred_secret, ids, sealed, ends);
    for (std::size_t i = 0; i < ids.size(); ++i) {
      target.secrets.push_back({ids[i], std::move(sealed[i]), ends[i]});
    }
  }
  return loaded;
}

}  // namespace depesche::storage
