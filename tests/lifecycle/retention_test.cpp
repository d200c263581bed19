#include "storage/retention.h"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "depesche/error.h"
#include "storage/migrate.h"
#include "tests/support/test_database.h"

namespace depesche::storage {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Time passes here by moving what is stored into the past.
class Retention : public testing::Test {
 protected:
  Retention() {
    migrate(db);
    db.execute(R"(
      SELECT depesche.ensure_tenant('acme', 'owner@acme.example');
      INSERT INTO depesche.targets (public_id, tenant_id, url, environment)
      SELECT 'tgt_1', id, 'https://localhost/', 'production' FROM depesche.tenants WHERE public_id = 'acme';
      CREATE OR REPLACE FUNCTION depesche.new_message_id() RETURNS uuid LANGUAGE sql RETURN (
        left(depesche.first_message_id_at(now() - interval '30 days')::text, 15) || right(gen_random_uuid()::text, 21))::uuid)");
  }

  /// Its id says that it was published a month ago.
  static void publish(Connection& connection, const std::string& type) {
    connection.query("SELECT depesche.publish('acme', $1, '{}')", type);
  }

  void attempt(const std::string& type, const std::string& ago) {
    db.query(R"(
      INSERT INTO depesche.attempts (message_id, started_at, segment, target_id, duration_ms)
      SELECT id, now() - $2::interval, segment, 1, 5 FROM depesche.messages WHERE event_type = $1)",
             type, ago);
  }

  void deliver(const std::string& type, const std::string& ago) {
    attempt(type, ago);
    db.query("DELETE FROM depesche.queue USING depesche.messages WHERE id = message_id AND event_type = $1",
             type);
  }

  void miss(const std::string& type, const std::string& ago) {
    db.query(
        "SELECT depesche.end_deliveries('{1}', ARRAY[id], 'missed') FROM depesche.messages WHERE event_type "
        "= $1",
        type);
    db.query(R"(
      UPDATE depesche.dead_letters SET ended_at = now() - $2::interval FROM depesche.messages
      WHERE id = message_id AND event_type = $1)",
             type, ago);
  }

  void pass_time(const std::string& interval) {
    db.execute(fmt::format(R"(
      UPDATE depesche.segments SET opened_at = opened_at - '{0}'::interval, closed_at = closed_at - '{0}'::interval;
      UPDATE depesche.upkeep SET ran_at = ran_at - '{0}'::interval)",
                           interval));
  }

  void enforce_after(const std::string& interval) {
    pass_time(interval);
    enforce_retention(worker);
  }

  std::vector<std::string> texts(const std::string& sql) { return db.query(sql).column<std::string>(); }
  std::vector<std::string> messages() { return texts("SELECT event_type FROM depesche.messages ORDER BY 1"); }
  std::vector<std::string> partitions() {
    return texts(
        "SELECT tablename::text FROM pg_tables WHERE tablename ~ '^(messages|attempts|dead_letters)_[1-9]' "
        "ORDER BY 1");
  }
  std::int64_t count(const std::string& rows) {
    return db.query("SELECT count(*) FROM depesche." + rows).value<std::int64_t>();
  }

  test::TestDatabase database;
  Connection db{database.url()};
  Connection worker{database.url()};
};

TEST_F(Retention, EverySegmentCompressesBodiesWithLz4IfTheServerCan) {
  publish(db, "a");
  enforce_after("1 day");
  const auto method = db.query(R"(
    SELECT CASE WHEN 'lz4' = ANY (enumvals) THEN 'l' ELSE '' END FROM pg_settings
    WHERE name = 'default_toast_compression')")
                          .value<std::string>();
  EXPECT_THAT(texts(R"(
    SELECT attcompression::text FROM pg_partition_tree('depesche.messages') JOIN pg_attribute ON attrelid = relid
    WHERE isleaf AND attname = 'body')"),
              ElementsAre(method, method, method));
}

TEST_F(Retention, Y1DropsASegmentOnceItHasBeenClosedForTheRetentionTime) {
  publish(db, "old");
  deliver("old", "720 hours");
  enforce_after("21 hours");
  enforce_after("167 hours");
  EXPECT_THAT(messages(), ElementsAre("old"));
  enforce_after("2 hours");
  EXPECT_THAT(messages(), IsEmpty());
  EXPECT_EQ(count("attempts"), 0);
  EXPECT_THAT(partitions(), ElementsAre("attempts_2", "dead_letters_2", "messages_2"));
}

TEST_F(Retention, Y1KeepsWhatIsPendingOrEndedLatelyButNotTheRestOfItsDay) {
  for (const auto* type :
       {"pending", "delivered.lately", "delivered.early", "missed.lately", "missed.early"}) {
    publish(db, type);
    attempt(type, "700 hours");
  }
  deliver("delivered.lately", "167 hours");
  deliver("delivered.early", "169 hours");
  miss("missed.lately", "167 hours");
  miss("missed.early", "169 hours");
  enforce_after("21 hours");
  enforce_after("169 hours");

  EXPECT_THAT(messages(), ElementsAre("delivered.lately", "missed.lately", "pending"));
  EXPECT_EQ(count("attempts_0"), 4);
  EXPECT_EQ(count("dead_letters_0"), 1);
  EXPECT_EQ(count("queue WHERE segment = 0"), 1);

  enforce_after("2 hours");
  EXPECT_THAT(messages(), ElementsAre("delivered.lately", "missed.lately", "pending"));

  db.execute("UPDATE depesche.settings SET retention = '166 hours'");
  enforce_after("2 hours");
  EXPECT_THAT(messages(), ElementsAre("pending"));
  EXPECT_EQ(count("attempts"), 1);
  EXPECT_EQ(count("dead_letters"), 0);
}

TEST_F(Retention, Y1KeepsAWholeBacklog) {
  db.execute("SELECT depesche.publish_many('acme', 'pending', array_fill('{}'::text, '{3000}'))");
  enforce_after("21 hours");
  enforce_after("169 hours");
  EXPECT_EQ(count("messages_0"), 3000);
  EXPECT_EQ(count("queue WHERE segment = 0"), 3000);
  EXPECT_EQ(count("segments"), 1);
}

TEST_F(Retention, Y1KeepsAReplayThatEndedJustBeforeItsSegmentExpired) {
  publish(db, "replayed");
  deliver("replayed", "1 second");
  enforce_after("21 hours");
  db.execute("UPDATE depesche.segments SET state = 'expired' WHERE id = 1");
  enforce_retention(worker);
  EXPECT_THAT(messages(), ElementsAre("replayed"));
  EXPECT_EQ(count("segments"), 1);
}

TEST_F(Retention, AnEmptySegmentStaysInUse) {
  enforce_after("720 hours");
  EXPECT_THAT(partitions(), ElementsAre("attempts_1", "dead_letters_1", "messages_1"));
}

TEST_F(Retention, FinishesOpeningASegmentAfterACrash) {
  publish(db, "before");
  db.execute("SELECT depesche.add_segment()");
  enforce_after("21 hours");
  publish(db, "after");
  EXPECT_EQ(count("messages_2"), 1);
  EXPECT_EQ(count("segments WHERE closed_at IS NULL"), 1);
}

TEST_F(Retention, Row29WaitsForAPublisherThatIsStillInTheSegment) {
  publish(db, "old");
  deliver("old", "720 hours");
  Connection publisher(database.url());
  publisher.execute("BEGIN ISOLATION LEVEL REPEATABLE READ");
  publish(publisher, "slow.first");
  enforce_after("21 hours");
  enforce_after("169 hours");
  publish(db, "meanwhile");
  publish(publisher, "slow.second");
  publisher.execute("COMMIT");
  enforce_retention(worker);
  EXPECT_THAT(messages(), ElementsAre("meanwhile", "slow.first", "slow.second"));
  EXPECT_EQ(count("queue JOIN depesche.messages m ON m.id = message_id AND m.segment = queue.segment"), 3);
}

TEST_F(Retention, Row29GivesWayToALongReaderAndNeverBlocksAPublisher) {
  publish(db, "old");
  deliver("old", "720 hours");
  Connection reader(database.url());
  reader.execute("BEGIN; SELECT FROM depesche.messages");
  enforce_after("21 hours");
  EXPECT_THROW(enforce_after("169 hours"), Error);
  EXPECT_THROW(enforce_retention(worker), Error);

  db.execute("SET lock_timeout = '1ms'");
  publish(db, "meanwhile");
  reader.execute("COMMIT");
  Connection other_worker(database.url());
  enforce_retention(other_worker);
  EXPECT_THAT(messages(), ElementsAre("meanwhile"));
  EXPECT_THAT(partitions(), ElementsAre("attempts_2", "dead_letters_2", "messages_2"));
}

TEST_F(Retention, RemovesOtherRowsOnlyOnceTheyHaveServedTheirTime) {
  db.execute(R"(
    INSERT INTO depesche.idempotency_keys
    SELECT 2, 'production', age, gen_random_uuid(), '', now() - age::interval FROM unnest('{167 hours, 169 hours}'::text[]) age;
    INSERT INTO depesche.secrets (target_id, sealed, expires_at)
    VALUES (1, 'current', NULL), (1, 'overlapping', now() + '1 hour'), (1, 'over', now() - interval '1 second');
    INSERT INTO depesche.target_days SELECT 1, (now() AT TIME ZONE 'UTC')::date - age, age, 0 FROM unnest('{6, 9}'::int[]) age;
    INSERT INTO depesche.outbox (tenant_id, kind, details, state, next_attempt_at)
    SELECT 2, 'digest', '{}', state, now() - interval '169 hours' FROM unnest('{waiting, sent, refused}'::text[]) state;
    INSERT INTO depesche.targets (public_id, tenant_id, url, environment, state, state_since)
    SELECT name, 2, '', '', 'removed', now() - age::interval
    FROM (VALUES ('tgt_in_log', '169 hours'), ('tgt_lately', '167 hours'), ('tgt_long_ago', '169 hours')) v (name, age);
    INSERT INTO depesche.dead_letters (message_id, segment, target_id, state)
    SELECT gen_random_uuid(), 1, id, 'cancelled' FROM depesche.targets WHERE public_id = 'tgt_in_log')");
  enforce_after("2 hours");
  EXPECT_THAT(texts("SELECT key FROM depesche.idempotency_keys"), ElementsAre("167 hours"));
  EXPECT_THAT(texts("SELECT sealed FROM depesche.secrets ORDER BY 1"), ElementsAre("current", "overlapping"));
  EXPECT_THAT(texts("SELECT succeeded::text FROM depesche.target_days"), ElementsAre("6"));
  EXPECT_THAT(texts("SELECT state FROM depesche.outbox"), ElementsAre("waiting"));
  EXPECT_THAT(texts("SELECT public_id FROM depesche.targets ORDER BY 1"),
              ElementsAre("tgt_1", "tgt_in_log", "tgt_lately"));
}

}  // namespace
}  // namespace depesche::storage
