#include "storage/binding.h"

namespace depesche::storage {

Announcement announce_change(Connection& db, const std::vector<TargetId>& targets) {
  const auto result = db.query(R"(
    WITH changed AS (
      UPDATE depesche.targets SET version = version + 1 WHERE id = ANY ($1) RETURNING id, version, worker_id)
    SELECT coalesce(array_agg(id), '{}'), coalesce(array_agg(version), '{}'), pg_notify('depesche', 'targets')
    FROM changed WHERE worker_id IS NOT NULL)",
                               targets);
  Announcement announcement;
  result[0].into(announcement.targets, announcement.versions);
  return announcement;
}

bool is_binding(Connection& db, const Announcement& announcement) {
  return db
      .query(R"(
    SELECT FROM unnest($1, $2) AS a (id, version)
    JOIN depesche.targets t USING (id) JOIN depesche.workers w ON w.id = t.worker_id
    WHERE t.acknowledged_version < a.version AND w.expires_at > clock_timestamp() LIMIT 1)",
             announcement.targets, announcement.versions)
      .empty();
}

}  // namespace depesche::storage
