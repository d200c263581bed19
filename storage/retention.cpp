#include "storage/retention.h"

#include <fmt/format.h>

#include <algorithm>

#include "depesche/error.h"
#include "storage/expired_rows.h"

namespace depesche::storage {
namespace {

using namespace std::chrono_literals;

struct DueWork {
  bool new_segment = false;
  bool rows = false;
  std::vector<std::int32_t> old_segments;

  [[nodiscard]] bool any() const { return new_segment || rows || !old_segments.empty(); }
};

DueWork due_work(Connection& connection) {
  DueWork due;
  const auto found = connection.prepared(R"(
    SELECT EXISTS (SELECT FROM depesche.segments
                   WHERE closed_at IS NULL AND opened_at < now() - depesche.retention_step('20 hours')),
           (SELECT ran_at < now() - depesche.retention_step('1 hour') FROM depesche.upkeep WHERE job = 'rows'),
           ARRAY(SELECT id FROM depesche.segments
                 WHERE closed_at < (SELECT depesche.retention_start()) OR state <> 'live' ORDER BY id))");
  found[0].into(due.new_segment, due.rows, due.old_segments);
  return due;
}

/// False if another worker is at it. The idle timeout takes the turn away from one that freezes.
bool take_turn(Connection& connection) {
  connection.execute("SET idle_session_timeout = '30s'; SET lock_timeout = '250ms'");
  return connection.query("SELECT pg_try_advisory_lock(hashtext('depesche.retention'), 0)").value<bool>();
}

void end_turn(Connection& connection) {
  connection.execute("CLOSE ALL; SELECT pg_advisory_unlock(hashtext('depesche.retention'), 0)");
}

void open_segment(Connection& connection) {
  connection.execute("SELECT depesche.add_segment()");
  connection.execute(R"(
    SELECT setval('depesche.current_segment', max(id)) FROM depesche.segments;
    UPDATE depesche.segments SET closed_at = clock_timestamp()
    WHERE closed_at IS NULL AND id < (SELECT max(id) FROM depesche.segments))");
}

/// Runs `statement` on the message ids that `query` finds, as $1. Workers wait while it runs, and a message
/// can have one small row or thousands, so each batch is sized by how long the last took. False if stopped.
bool in_batches(Connection& connection, const std::string& query, const std::string& statement,
                const std::stop_token& stop) {
  connection.execute("DECLARE found NO SCROLL CURSOR WITH HOLD FOR " + query);
  for (int size = 8; !stop.stop_requested();) {
    const auto ids = connection.query(fmt::format("FETCH {} FROM found", size)).column<MessageId>();
    if (ids.empty()) break;
    const auto start = std::chrono::steady_clock::now();
    connection.query(statement, ids);
    size = std::clamp(std::chrono::steady_clock::now() - start < 30ms ? size * 2 : size / 2, 8, 1024);
  }
  connection.execute("CLOSE found");
  return !stop.stop_requested();
}

bool move_kept_messages(Connection& connection, std::int32_t segment, const std::stop_token& stop) {
  const auto since =
      connection.query("SELECT depesche.rfc3339(depesche.retention_start())").value<std::string>();
  return in_batches(connection,
                    fmt::format("SELECT * FROM depesche.messages_to_keep({}, '{}')", segment, since),
                    fmt::format("SELECT depesche.move_to_segment_0({}, $1)", segment), stop);
}

void remove_expired_messages(Connection& connection, const std::stop_token& stop) {
  in_batches(connection, R"(
    SELECT id FROM depesche.messages_0 m
    WHERE NOT EXISTS (SELECT FROM depesche.queue WHERE message_id = m.id)
      AND NOT depesche.must_keep(id, target_ids, (SELECT depesche.retention_start())))",
             "SELECT depesche.remove_from_segment_0($1)", stop);
}

/// Detaching waits for every transaction that uses the table. If that times out, it is left half done.
void drop_partition(Connection& connection, std::string_view table, std::int32_t segment) {
  const auto partition = fmt::format("depesche.{}_{}", table, segment);
  const auto attached = connection.query(
      "SELECT inhdetachpending FROM pg_inherits WHERE inhrelid = to_regclass($1)", partition);
  if (!attached.empty()) {
    connection.execute(fmt::format("ALTER TABLE depesche.{} DETACH PARTITION {} {}", table, partition,
                                   attached.value<bool>() ? "FINALIZE" : "CONCURRENTLY"));
  }
  connection.execute("DROP TABLE IF EXISTS " + partition);
}

/// False if it has to be left for a later pass.
bool drop_segment(Connection& connection, std::int32_t segment, const std::stop_token& stop) {
  const auto holds = [&](const char* sql) { return connection.query(sql, segment).value<bool>(); };
  if (holds("SELECT state <> 'expired' FROM depesche.segments WHERE id = $1")) {
    const bool expired = !holds("SELECT depesche.has_publisher($1)") &&
                         holds("SELECT depesche.mark_segment($1, 'expiring')") &&
                         move_kept_messages(connection, segment, stop) &&
                         holds("SELECT depesche.mark_segment($1, 'expired')");
    if (!expired) return false;
  }
  // A replay may have begun and ended since the first look. Now that none can, a second look is final.
  if (holds("SELECT EXISTS (SELECT FROM depesche.messages WHERE segment = $1)") &&
      !move_kept_messages(connection, segment, stop)) {
    return false;
  }
  for (const auto* table : {"messages", "attempts", "dead_letters"}) {
    drop_partition(connection, table, segment);
  }
  connection.query("DELETE FROM depesche.segments WHERE id = $1", segment);
  return true;
}

void do_due_work(Connection& connection, const std::stop_token& stop) {
  const auto due = due_work(connection);
  if (due.new_segment) open_segment(connection);
  if (due.rows) {
    remove_expired_messages(connection, stop);
    remove_expired_rows(connection, stop);
    if (stop.stop_requested()) return;
    connection.execute("UPDATE depesche.upkeep SET ran_at = now() WHERE job = 'rows'");
  }
  for (const auto segment : due.old_segments) {
    if (!drop_segment(connection, segment, stop)) break;
  }
}

}  // namespace

void enforce_retention(Connection& connection, const std::stop_token& stop) {
  if (!due_work(connection).any() || !take_turn(connection)) return;
  try {
    do_due_work(connection, stop);
  } catch (const Error&) {
    if (connection.usable()) end_turn(connection);
    throw;
  }
  end_turn(connection);
}

}  // namespace depesche::storage
