#include "storage/replay.h"

#include <fmt/format.h>

#include <algorithm>

#include "storage/planning.h"

namespace depesche::storage {
namespace {

// Small enough that a batch holds its locks for a few hundredths of a second.
constexpr int deliveries_per_batch = 4000;

constexpr std::string_view selected_targets =
    "depesche.targets WHERE ($1 IS NULL OR tenant_id = $1) AND ($2 IS NULL OR id = $2)";
constexpr std::string_view can_receive = "state IN ('active', 'paused')";
constexpr std::string_view make_due =
    "lane = 0, position = depesche.microseconds(deadline), txid = pg_current_xact_id()";

/// The ids of the run `r`, between two bounds.
std::string ids_of_run(const ReplaySelection& selection, std::string_view after, std::string_view up_to) {
  const std::string_view ids =
      selection.missed
          ? "SELECT message_id AS id FROM depesche.dead_letters WHERE target_id = r.targets[1]"
          : "SELECT id FROM depesche.messages WHERE tenant_id = r.tenant_id AND environment = r.environment";
  return fmt::format("SELECT id FROM ({}) ids WHERE id > {} AND id <= {}", ids, after, up_to);
}

MessageId end_of_batch(Connection& db, const ReplaySelection& selection, const ReplayRun& run,
                       const MessageId& cursor) {
  const auto sql = fmt::format(R"(
    SELECT coalesce(({} ORDER BY id OFFSET $6 LIMIT 1), $5)
    FROM (SELECT $1 AS tenant_id, $2 AS environment, $3 AS targets) r)",
                               ids_of_run(selection, "$4", "$5"));
  const auto messages = std::max<std::int64_t>(deliveries_per_batch / std::ssize(run.targets), 20);
  return db.query(sql, run.tenant, run.environment, run.targets, cursor, run.last, messages)
      .value<MessageId>();
}

// Both yield the deliveries to the targets $3 of the messages after $4 and up to $5.
constexpr std::string_view ended_undelivered = R"(
  SELECT m.*, d.target_id FROM depesche.dead_letters d, LATERAL (
    SELECT * FROM depesche.messages WHERE segment = d.segment AND id = d.message_id OFFSET 0) m
  WHERE d.target_id = ($3)[1] AND d.message_id > $4 AND d.message_id <= $5 AND d.state <> 'cancelled'
    AND d.ended_at <= $9)";
constexpr std::string_view every_delivery = R"(
  SELECT * FROM (
    SELECT *, unnest(target_ids) AS target_id FROM depesche.messages
    WHERE tenant_id = $1 AND environment = $2 AND id > $4 AND id <= $5) m
  WHERE target_id = ANY ($3))";

}  // namespace

std::vector<ReplayRun> replay_runs(Connection& db, const ReplaySelection& selection) {
  const Snapshot snapshot(db);
  const auto sql = fmt::format(R"(
    SELECT r.*, first.id, last.id
    FROM (SELECT tenant_id, environment, array_agg(id) AS targets FROM {0} AND {1}
          GROUP BY tenant_id, environment, CASE WHEN $5 THEN id END) r,
         LATERAL ({2} ORDER BY id LIMIT 1) first, LATERAL ({2} ORDER BY id DESC LIMIT 1) last)",
                               selected_targets, can_receive, ids_of_run(selection, "$3", "$4"));
  std::vector<ReplayRun> runs;
  for (const Row row : db.query(sql, selection.tenant, selection.target, selection.after, selection.up_to,
                                selection.missed)) {
    auto& run = runs.emplace_back();
    row.into(run.tenant, run.environment, run.targets, run.first, run.last);
  }
  return runs;
}

ReplayedBatch replay_batch(Connection& db, const ReplaySelection& selection, const ReplayRun& run,
                           const MessageId& cursor) {
  plan_by_index(db);
  const auto end = end_of_batch(db, selection, run, cursor);
  auto targets = run.targets;
  if (!selection.dry_run) {
    // Replays of one tenant take turns, and wait for a cancel or a removal, but not for a worker.
    db.query("SELECT pg_advisory_xact_lock(hashtext('depesche.replay'), $1)", run.tenant);
    share_segments(db);
    targets =
        db.query(fmt::format(
                     "SELECT id FROM depesche.targets WHERE id = ANY ($1) AND {} ORDER BY id FOR KEY SHARE",
                     can_receive),
                 targets)
            .column<TargetId>();
  }
  const auto sql = fmt::format(R"(
    WITH chosen AS MATERIALIZED (
      SELECT id, target_id, segment, octet_length(body) AS body_size, q.*
      FROM ({}) m LEFT JOIN LATERAL (
        SELECT lane, ctid AS address FROM depesche.queue WHERE message_id = m.id AND target_id = m.target_id LIMIT 1) q ON true
      WHERE NOT cancelled AND ($6 IS NULL OR id = $6) AND (event_type LIKE ANY (depesche.like_patterns($7))) IS TRUE
        AND segment <> ALL (ARRAY(SELECT id FROM depesche.segments WHERE state = 'expired'))),
    queued AS (
      INSERT INTO depesche.queue (message_id, target_id, segment, body_size, lane, is_replay)
      SELECT id, target_id, segment, body_size, 2, true FROM chosen WHERE lane IS NULL AND NOT $8),
    revived AS (
      DELETE FROM depesche.dead_letters d USING chosen c
      WHERE c.lane IS NULL AND NOT $8 AND d.segment = c.segment AND d.target_id = c.target_id AND d.message_id = c.id),
    hurried AS (
      UPDATE depesche.queue SET {} WHERE ctid = ANY (ARRAY(SELECT address FROM chosen WHERE lane = 3 AND NOT $8)))
    SELECT count(*) FILTER (WHERE lane IS NULL), count(*) FILTER (WHERE lane = 3), NOT $8 AND depesche.wake_workers()
    FROM chosen)",
                               selection.missed ? ended_undelivered : every_delivery, make_due);
  ReplayedBatch batch{.up_to = end};
  db.query(sql, run.tenant, run.environment, targets, cursor, end, selection.message, selection.type_patterns,
           selection.dry_run, selection.ended_before)[0]
      .into(batch.queued, batch.made_due);
  return batch;
}

std::int64_t hurry_retries(Connection& db, const ReplaySelection& selection) {
  plan_by_index(db);
  // One statement, since batches would find again what has failed anew, and use up its attempts.
  const auto sql = fmt::format(R"(
    WITH waiting AS MATERIALIZED (
      SELECT q.* FROM (SELECT id FROM {} AND {}) t, LATERAL (
        SELECT ctid AS address, message_id, segment FROM depesche.queue
        WHERE target_id = t.id AND lane = 3 OFFSET 0) q
      WHERE message_id > $3 AND message_id <= $4 AND ('*' = ANY ($5) OR (
        SELECT event_type LIKE ANY (depesche.like_patterns($5)) FROM depesche.messages
        WHERE segment = q.segment AND id = q.message_id))),
    hurried AS (
      UPDATE depesche.queue SET {} WHERE ctid = ANY (ARRAY(SELECT address FROM waiting WHERE NOT $6)))
    SELECT count(*), NOT $6 AND depesche.wake_workers() FROM waiting)",
                               selected_targets, can_receive, make_due);
  return db
      .query(sql, selection.tenant, selection.target, selection.after, selection.up_to,
             selection.type_patterns, selection.dry_run)
      .value<std::int64_t>();
}

std::int64_t count_selected_targets(Connection& db, const ReplaySelection& selection,
                                    std::string_view state) {
  return db
      .query(fmt::format("SELECT count(*) FROM {} AND state = $3", selected_targets), selection.tenant,
             selection.target, state)
      .value<std::int64_t>();
}

}  // namespace depesche::storage
