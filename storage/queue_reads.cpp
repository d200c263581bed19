#include "storage/queue_reads.h"

#include <map>
#include <unordered_map>

namespace depesche::storage {
namespace {

/// Adds a last row to a query for arrivals, so that it is read under the same snapshot.
std::string with_summary(std::string_view arrivals) {
  return std::string(arrivals) + R"(
    UNION ALL
    SELECT NULL, NULL, pg_sequence_last_value('depesche.notify_from'), pg_current_snapshot()::text,
           ARRAY(SELECT id FROM depesche.targets WHERE worker_id = $1 AND version <> acknowledged_version), 0)";
}

// Transactions that began since the last snapshot, and those that were open then and have ended.
constexpr const char* arrivals_since = R"(
  SELECT target_id, lane, min(position), NULL, NULL::integer[], count(*) FROM (
    SELECT target_id, lane, position FROM depesche.queue
    WHERE txid >= pg_snapshot_xmax($4::pg_snapshot) AND txid < pg_snapshot_xmax(pg_current_snapshot())
    UNION ALL
    SELECT target_id, lane, position FROM depesche.queue
    WHERE txid = ANY (ARRAY(SELECT open FROM pg_snapshot_xip($4::pg_snapshot) open
                            WHERE pg_visible_in_snapshot(open, pg_current_snapshot())))) arrived
  GROUP BY 1, 2 HAVING depesche.share_point(target_id) BETWEEN $2 AND $3 - 1)";

// Skips through the index from one lane to the next.
constexpr const char* all_pending = R"(
  WITH RECURSIVE heads AS (
    (SELECT target_id, lane FROM depesche.queue WHERE lane >= 0 ORDER BY 1, 2 LIMIT 1)
    UNION ALL
    SELECT next.* FROM heads h, LATERAL (
      SELECT target_id, lane FROM depesche.queue
      WHERE lane >= 0 AND (target_id, lane) >= (h.target_id, h.lane + 1::smallint) ORDER BY 1, 2 LIMIT 1) next)
  SELECT target_id, lane, 0::bigint, NULL, NULL::integer[], 0 FROM heads
  WHERE lane < 3 AND depesche.share_point(target_id) BETWEEN $2 AND $3 - 1)";

// A visible row with a txid from the future was restored from another cluster's dump.
constexpr const char* lane_rows = R"(
  SELECT r.number, q.*
  FROM unnest($2, $3, $4, $5, $6) WITH ORDINALITY AS r (target, lane, cursor, most, held_back, number), LATERAL (
    SELECT message_id, txid, position, segment, body_size, attempts, deadline FROM depesche.queue
    WHERE target_id = r.target AND lane = r.lane AND lane >= 0 AND position >= r.cursor
      AND (pg_visible_in_snapshot(txid, (SELECT $1::pg_snapshot))
           OR txid >= (SELECT pg_snapshot_xmax(pg_current_snapshot())))
    ORDER BY position FETCH FIRST (r.most) ROWS WITH TIES) q
  WHERE NOT r.held_back OR (SELECT true FROM depesche.queue WHERE target_id = r.target AND lane IN (0, 3) AND lane >= 0
                              AND NOT is_replay ORDER BY target_id, lane, position LIMIT 1) IS NULL)";

void read_rows(Connection& db, const std::string& snapshot, std::vector<LaneRead>& reads) {
  const auto result =
      db.prepared(lane_rows, snapshot, column_of(reads, &LaneRead::target),
                  column_of(reads, [](const auto& read) { return static_cast<std::int16_t>(read.lane); }),
                  column_of(reads, &LaneRead::cursor), column_of(reads, &LaneRead::most_rows),
                  column_of(reads, &LaneRead::held_back_by_retries));
  for (const Row row : result) {
    std::int64_t number = 0;
    Delivery delivery;
    row.into(number, delivery.key.message, delivery.key.txid, delivery.position, delivery.segment,
             delivery.body_size, delivery.attempts, delivery.deadline);
    auto& read = reads.at(number - 1);
    delivery.key.target = read.target;
    delivery.lane = read.lane;
    read.deliveries.push_back(std::move(delivery));
  }
}

/// Keeps the deliveries whose bodies fit, moves the cursor past them and returns their size.
std::int64_t keep_what_fits(LaneRead& read, std::int64_t room) {
  read.exhausted = std::ssize(read.deliveries) < read.most_rows;
  std::int64_t bytes = 0;
  for (auto delivery = read.deliveries.begin(); delivery != read.deliveries.end(); ++delivery) {
    // A cursor cannot point between two rows of the same position.
    if (bytes >= std::min(room, read.most_bytes) && delivery->position >= read.cursor) {
      read.deliveries.erase(delivery, read.deliveries.end());
      read.exhausted = false;
      break;
    }
    bytes += delivery->body_size;
    read.cursor = delivery->position + 1;
  }
  return bytes;
}

/// A message that goes to many targets is read, and held, once.
void read_bodies(Connection& db, std::vector<LaneRead>& reads) {
  std::unordered_map<MessageId, std::shared_ptr<const std::string>> bodies;
  std::map<std::int32_t, std::vector<MessageId>> by_segment;
  for (const auto& read : reads) {
    for (const auto& delivery : read.deliveries) {
      if (bodies.try_emplace(delivery.key.message).second) {
        by_segment[delivery.segment].push_back(delivery.key.message);
      }
    }
  }
  for (const auto& [segment, ids] : by_segment) {
    // Retention may have moved a message to segment 0 since its queue row was read.
    const auto result = db.prepared(R"(
      SELECT id, body FROM depesche.messages WHERE segment IN ($1, $2) AND id = ANY ($3) AND body IS NOT NULL)",
                                    segment, 0, ids);
    for (const Row row : result) {
      bodies[row.get<MessageId>(0)] = std::make_shared<std::string>(row.get<std::string_view>(1));
    }
  }
  for (auto& read : reads) {
    for (auto& delivery : read.deliveries) delivery.body = bodies[delivery.key.message];
  }
}

}  // namespace

Discovery discover(Connection& db, WorkerId worker, Share share, const std::optional<std::string>& snapshot) {
  static const auto since = with_summary(arrivals_since);
  static const auto all = with_summary(all_pending);
  const auto result = snapshot ? db.prepared(since.c_str(), worker, share.from, share.until, *snapshot)
                               : db.prepared(all.c_str(), worker, share.from, share.until);
  Discovery discovery;
  for (const Row row : result) {
    if (const auto target = row.get<std::optional<TargetId>>(0)) {
      discovery.arrivals.push_back(
          {*target, static_cast<Lane>(row.get<std::int16_t>(1)), row.get<std::int64_t>(2)});
      discovery.rows += row.get<std::int64_t>(5);
    } else {
      discovery.notify_from = Time(Duration(row.get<std::int64_t>(2)));
      discovery.snapshot = row.get<std::string>(3);
      discovery.changed_targets = row.get<std::vector<TargetId>>(4);
    }
  }
  return discovery;
}

void suspend_notifications(Connection& db, Duration duration) {
  db.prepared(R"(SELECT setval('depesche.notify_from', depesche.microseconds(clock_timestamp() + $1)),
                        pg_notify('depesche', ''))",
              duration);
}

void read_lanes(Connection& db, const std::string& snapshot, std::vector<LaneRead>& reads,
                std::int64_t most_bytes) {
  if (reads.empty()) return;
  read_rows(db, snapshot, reads);
  for (auto& read : reads) most_bytes -= keep_what_fits(read, most_bytes);
  read_bodies(db, reads);
}

}  // namespace depesche::storage
