#include "storage/status.h"

#include <algorithm>

#include "storage/planning.h"
#include "storage/settings.h"

namespace depesche::storage {
namespace {

constexpr std::int64_t most_counted = 100'000;

void read_workers(Connection& db, Status& status) {
  const auto result = db.query(R"(
    SELECT to_hex(w.id), w.name, w.started_at, coalesce(share.targets, 0), w.sends_mail
    FROM depesche.workers w LEFT JOIN (
      SELECT worker_id, count(*) AS targets FROM depesche.targets WHERE worker_id IS NOT NULL GROUP BY 1
    ) share ON share.worker_id = w.id
    WHERE w.expires_at > now() ORDER BY w.started_at)");
  for (const Row row : result) {
    auto& worker = status.workers.emplace_back();
    row.into(worker.id, worker.name, worker.started_at, worker.targets, worker.sends_mail);
    status.smtp_configured = status.smtp_configured || worker.sends_mail;
  }
}

void read_backlog(Connection& db, Status& status) {
  const Snapshot snapshot(db);
  status.backlog =
      db.query("SELECT count(*) FROM (SELECT FROM depesche.queue ORDER BY message_id LIMIT $1) q",
               most_counted + 1)
          .value<std::int64_t>();
  status.backlog_is_estimate = status.backlog > most_counted;
  if (status.backlog_is_estimate) {
    const auto sampled = db.query(R"(
      WITH sample AS (SELECT least(8e6::float8 / pg_relation_size('depesche.queue'), 1) AS share)
      SELECT (count(*) / (SELECT share FROM sample))::bigint
      FROM depesche.queue TABLESAMPLE SYSTEM ((SELECT share * 100 FROM sample)))");
    status.backlog = std::max(status.backlog, sampled.value<std::int64_t>());
  }
  // The earliest arrival is the answer, unless paused targets or replays fill the head of that index.
  const auto oldest = db.query(R"(
    SELECT coalesce(
      (SELECT message_id
       FROM (SELECT * FROM depesche.queue WHERE txid IS NOT NULL ORDER BY txid LIMIT 1000) q
       WHERE lane = 1 AND (SELECT state FROM depesche.targets WHERE id = q.target_id) = 'active' LIMIT 1),
      (SELECT message_id FROM depesche.targets t, LATERAL (
         SELECT message_id FROM depesche.queue WHERE target_id = t.id AND lane = 1 ORDER BY position LIMIT 1) q
       WHERE t.state = 'active' AND EXISTS (SELECT FROM depesche.queue WHERE txid IS NOT NULL OFFSET 1000)
       ORDER BY message_id LIMIT 1)))")
                          .value<std::optional<MessageId>>();
  if (oldest) status.backlog_age = database_time(db) - oldest->published_at();
}

}  // namespace

Status read_status(Connection& db) {
  Status status;
  const auto result = db.query(R"(
    SELECT s.sending, s.mail, t.*, o.*,
           (SELECT last_error FROM depesche.outbox WHERE state IN ('waiting', 'refused') AND last_error IS NOT NULL
            ORDER BY id DESC LIMIT 1)
    FROM depesche.settings s,
         (SELECT count(*) FILTER (WHERE state = 'active'), count(*) FILTER (WHERE state = 'paused'),
                 count(*) FILTER (WHERE state = 'disabled'), count(*) FILTER (WHERE state = 'active' AND throttled)
          FROM depesche.targets) t,
         (SELECT count(*) FILTER (WHERE state = 'waiting'), count(*) FILTER (WHERE state = 'refused')
          FROM depesche.outbox WHERE state IN ('waiting', 'refused')) o)");
  result[0].into(status.sending, status.mail_enabled, status.active_targets, status.paused_targets,
                 status.disabled_targets, status.throttled_targets, status.mail_waiting, status.mail_refused,
                 status.mail_error);
  read_workers(db, status);
  read_backlog(db, status);
  return status;
}

ServerFacts read_server_facts(Connection& db) {
  const auto result = db.query(R"(
    SELECT current_setting('server_version'), current_setting('server_encoding'), current_setting('fsync')::boolean,
           current_setting('synchronous_commit'), current_setting('synchronous_standby_names'),
           (SELECT count(*) FROM pg_stat_replication))");
  ServerFacts facts;
  result[0].into(facts.version, facts.encoding, facts.fsync, facts.synchronous_commit,
                 facts.synchronous_standby_names, facts.standbys);
  return facts;
}

}  // namespace depesche::storage
