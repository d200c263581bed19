#include "storage/messages.h"

#include <fmt/format.h>

#include <map>

namespace depesche::storage {
namespace {

// The deliveries of the message `m`: all, or the one to target $2.
constexpr std::string_view deliveries_of_message = R"(
  SELECT t.id, t.public_id, d.cause,
         CASE WHEN q.lane IS NULL THEN coalesce(d.state, 'delivered') WHEN t.state = 'disabled' THEN 'missed'
              WHEN t.state = 'removed' THEN 'cancelled' ELSE 'pending' END AS state,
         CASE WHEN t.state = 'active' AND q.lane < 3 THEN now()
              WHEN t.state IN ('active', 'paused') AND q.lane = 3 THEN depesche.time_at(q.position) END AS next_at
  FROM unnest(m.target_ids) u (id)
  CROSS JOIN LATERAL (SELECT id, public_id, state FROM depesche.targets WHERE id = u.id LIMIT 1) t
  LEFT JOIN LATERAL (SELECT lane, position FROM depesche.queue
                     WHERE message_id = m.id AND target_id = u.id LIMIT 1) q ON true
  LEFT JOIN LATERAL (SELECT state, cause FROM depesche.dead_letters
                     WHERE q.lane IS NULL AND segment = m.segment AND target_id = u.id AND message_id = m.id
                     LIMIT 1) d ON true
  WHERE $2 IS NULL OR u.id = $2)";

}  // namespace

std::vector<Message> matching_messages(Connection& db, const MessageQuery& query,
                                       const std::vector<MessageId>& ids, int limit) {
  const auto sql = fmt::format(R"(
    SELECT m.id, (SELECT public_id FROM depesche.tenants WHERE id = m.tenant_id), m.event_type, m.environment,
           d.public_id, d.state, d.next_at, d.cause
    FROM (SELECT id, segment, tenant_id, event_type, environment, target_ids FROM depesche.messages m
          WHERE id = ANY ($1) AND ($2 IS NULL OR $2 = ANY (target_ids))
            AND (($3 IS NULL OR tenant_id = $3) AND ($4 IS NULL OR environment = $4)
                 AND ($5 IS NULL OR event_type LIKE (depesche.like_patterns(ARRAY[$5]))[1])) IS TRUE
            AND (cardinality($6) = 0 OR EXISTS (SELECT FROM ({0}) d WHERE d.state = ANY ($6) OFFSET 0))
          ORDER BY id DESC LIMIT $7) m
    LEFT JOIN LATERAL ({0} OFFSET 0) d ON true
    ORDER BY m.id DESC, d.id)",
                               deliveries_of_message);
  std::vector<Message> messages;
  std::optional<MessageId> previous;
  for (const Row row : db.query(sql, ids, query.target, query.tenant, query.environment, query.type_pattern,
                                query.states, limit)) {
    if (const auto id = row.get<MessageId>(0); id != previous) {
      previous = id;
      messages.push_back({.id = id.text(),
                          .tenant = row.get<std::optional<std::string>>(1).value_or(""),
                          .type = row.get<std::string>(2),
                          .environment = row.get<std::string>(3),
                          .created_at = id.published_at()});
    }
    if (const auto target = row.get<std::optional<std::string>>(4)) {
      messages.back().deliveries.push_back(
          {.target = *target,
           .state = parse_delivery_states(row.get<std::string_view>(5)).at(0),
           .next_attempt_at = row.get<std::optional<Time>>(6),
           .cause = row.get<std::optional<std::string>>(7)});
    }
  }
  return messages;
}

void add_attempts_and_body(Connection& db, Message& message) {
  const auto id = MessageId::parse(message.id);
  message.body =
      db.query("SELECT body FROM depesche.messages WHERE id = $1", id).value<std::optional<std::string>>();
  const auto result = db.query(R"(
    SELECT (SELECT public_id FROM depesche.targets WHERE id = u.id), a.*
    FROM depesche.messages m, unnest(m.target_ids) u (id), LATERAL (
      SELECT started_at, duration_ms * interval '1 millisecond', status, error, response FROM depesche.attempts
      WHERE segment = m.segment AND target_id = u.id AND message_id = m.id OFFSET 0) a
    WHERE m.id = $1 ORDER BY a.started_at)",
                               id);
  std::map<std::string, std::vector<Attempt>> attempts;
  for (const Row row : result) {
    std::optional<std::string> target;
    Attempt attempt;
    row.into(target, attempt.started_at, attempt.duration, attempt.status, attempt.error, attempt.response);
    attempts[target.value_or("")].push_back(std::move(attempt));
  }
  for (auto& delivery : message.deliveries) delivery.attempts = std::move(attempts[delivery.target]);
}

std::optional<MessageRow> find_message(Connection& db, const MessageId& id) {
  const auto result =
      db.query("SELECT tenant_id, target_ids, cancelled FROM depesche.messages WHERE id = $1", id);
  if (result.empty()) return std::nullopt;
  MessageRow row;
  result[0].into(row.tenant, row.targets, row.cancelled);
  return row;
}

std::int64_t cancel_message(Connection& db, const MessageId& id, const std::vector<TargetId>& targets) {
  // A replay holds these rows for each batch, so none can queue the message behind our back.
  db.query("SELECT FROM depesche.targets WHERE id = ANY ($1) ORDER BY id FOR UPDATE", targets);
  db.query("UPDATE depesche.messages SET cancelled = true WHERE id = $1 AND NOT cancelled", id);
  const auto pending = db.query(
      "SELECT depesche.end_deliveries($2, array_fill($1, ARRAY[cardinality($2)]), 'cancelled')", id, targets);
  const auto ended = db.query(R"(
    UPDATE depesche.dead_letters SET state = 'cancelled', cause = NULL
    WHERE target_id = ANY ($2) AND message_id = $1 AND state <> 'cancelled')",
                              id, targets);
  return pending.value<std::int64_t>() + ended.affected();
}

void erase_body(Connection& db, const MessageId& id, const std::vector<TargetId>& targets) {
  db.query("UPDATE depesche.messages SET body = NULL WHERE id = $1", id);
  db.query(R"(
    UPDATE depesche.attempts SET response = NULL
    WHERE target_id = ANY ($2) AND message_id = $1 AND response IS NOT NULL)",
           id, targets);
}

}  // namespace depesche::storage
