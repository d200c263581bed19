#include <fmt/ranges.h>

#include <bitset>
#include <future>
#include <set>
#include <sstream>

#include "core/time.h"
#include "tests/service/fixture.h"

namespace depesche::test {
namespace {

using enum ErrorCode;
using Publishing = Library;

constexpr const char* publish_sql =
    "SELECT depesche.publish(tenant => 'acme', event_type => 'a.b', body => '{}')";

std::string nested(int depth) { return std::string(depth, '[') + std::string(depth, ']'); }
std::string body_of_size(std::size_t size) { return '"' + std::string(size - 2, 'x') + '"'; }

TEST_F(Publishing, P1CommitQueuesForEachTargetAndRollbackForNone) {
  add_target();
  add_target();
  {
    const storage::Transaction rolled_back(db);
    db.query(publish_sql);
  }
  EXPECT_EQ(count("queue") + count("messages"), 0);
  storage::Transaction transaction(db);
  const auto id = db.query(publish_sql).value<std::string>();
  EXPECT_THAT(listed({}), IsEmpty());
  transaction.commit();
  EXPECT_EQ(states(id), "pending,pending");
}

TEST_F(Publishing, P1NeverWaitsForAnAdminCommand) {
  add_target();
  storage::Connection command(database.url());
  command.execute(R"(BEGIN; SELECT FROM depesche.targets, depesche.tenants, depesche.settings FOR UPDATE;
                     SELECT depesche.lock_segments(exclusive => true))");
  db.execute("SET lock_timeout = '1ms'");
  EXPECT_EQ(states(db.query(publish_sql).value<std::string>()), "pending");
}

TEST_F(Publishing, P2BodyIsKeptByteForByte) {
  for (const auto& body :
       {std::string(" {\"b\" : 1e400,\r\n\"b\":\"\\u0000 ü 🙂\", \"a\": 12345678901234567890123} "),
        nested(64), body_of_size(1 << 20), '"' + nested(100) + '"'}) {
    EXPECT_EQ(admin.show_message(publish({.body = body})).body, body);
  }
}

TEST_F(Publishing, P2AnythingElseIsRefusedWithTheCause) {
  const auto attempt = [&](const std::string& body) {
    return [this, body] { admin.publish({.tenant = "acme", .type = "a.b", .body = body}); };
  };
  EXPECT_TRUE(refuses(invalid, "empty", attempt("")));
  EXPECT_TRUE(refuses(invalid, "not valid JSON", attempt("{\"a\": }")));
  EXPECT_TRUE(refuses(invalid, "not valid JSON", attempt("{} {}")));
  EXPECT_TRUE(refuses(invalid, "UTF-8", attempt("\"\xFF\"")));
  EXPECT_TRUE(refuses(invalid, "NUL", attempt(std::string("{}\0{", 4))));
  EXPECT_TRUE(refuses(invalid, "64 levels", attempt(nested(65))));
  EXPECT_TRUE(refuses(invalid, "64 levels", attempt(nested(400'000))));
  EXPECT_TRUE(refuses(too_large, "1 MiB", attempt(body_of_size((1 << 20) + 1))));
  EXPECT_TRUE(refuses(invalid, "event type", [&] { publish({.type = "has space"}); }));
}

TEST_F(Publishing, P3EnvelopeWrapsTheBodyOnce) {
  db.execute(
      "DO $$ BEGIN EXECUTE format('ALTER DATABASE %I SET timezone = ''Asia/Tokyo''', current_database()); "
      "END $$");
  admin = Admin(options);
  const auto id =
      publish({.body = "[1,  2]", .envelope = true, .occurred_at = Time(Duration(1'774'746'000'000'042))});
  EXPECT_EQ(
      admin.show_message(id).body,
      fmt::format(
          R"({{"id":"{}","type":"tender.published","timestamp":"2026-03-29T01:00:00.000042Z","data":[1,  2]}})",
          id));
}

TEST_F(Publishing, P4IdsSortByTime) {
  const auto before = system_time();
  const auto ids = admin.publish(std::vector<NewMessage>(20, {.tenant = "acme", .type = "a.b", .body = "1"}));
  EXPECT_TRUE(std::ranges::is_sorted(ids));
  EXPECT_THAT(ids, testing::Each(testing::MatchesRegex("msg_[0-9a-z]{32}")));
  EXPECT_THAT(admin.show_message(ids[0]).created_at,
              testing::AllOf(testing::Ge(before), testing::Le(system_time())));
}

TEST_F(Publishing, P4IdsAreUnguessable) {
  constexpr int burst = 400;
  const auto check = [&](const Strings& ids) {
    ASSERT_THAT(ids, SizeIs(burst));
    // The last 19 hex digits follow the time. Two of their 76 bits mark the id as a UUID.
    constexpr std::size_t digits = 19;
    using Bits = std::bitset<4 * digits>;
    std::vector<Bits> tails;
    std::set<std::string> distinct;
    for (const std::string& id : ids) {
      const std::string tail = id.substr(id.size() - digits);
      distinct.insert(tail);
      Bits& bits = tails.emplace_back();
      for (const char digit : tail) bits = bits << 4 | Bits(std::stoul(std::string(1, digit), nullptr, 16));
    }
    EXPECT_THAT(distinct, SizeIs(burst));

    // From one id to the next a random bit changes half the time; a constant's or a counter's mostly do
    // not. These bounds are ten standard deviations away.
    int random_bits = 0;
    for (std::size_t bit = 0; bit < Bits().size(); ++bit) {
      int changes = 0;
      for (std::size_t i = 1; i < tails.size(); ++i) changes += tails[i][bit] != tails[i - 1][bit] ? 1 : 0;
      if (changes > burst / 4 && changes < burst * 3 / 4) ++random_bits;
    }
    EXPECT_EQ(random_bits, 74);
  };
  check(admin.publish(std::vector<NewMessage>(burst, {.tenant = "acme", .type = "a.b", .body = "1"})));
  publish_many(burst, "in.bulk");
  check(listed({.type = "in.bulk"}, burst));
}

TEST_F(Publishing, ManyAtOnceGetTheirIdsInTheOrderOfTheirBodies) {
  add_target();
  const auto ids = db.query(R"(
    SELECT depesche.publish_many('acme', 'a.b', ARRAY(SELECT generate_series(1, 500)::text)))")
                       .column<std::string>();
  ASSERT_THAT(ids, SizeIs(500));
  EXPECT_EQ(ids, db.query(R"(
    SELECT depesche.message_id_text(id) FROM depesche.messages
    ORDER BY convert_from(body, 'UTF8')::integer)")
                     .column<std::string>());
  EXPECT_EQ(ids, db.query("SELECT depesche.message_id_text(message_id) FROM depesche.queue ORDER BY position")
                     .column<std::string>());
}

TEST_F(Publishing, P5TheSameKeyGivesTheFirstMessage) {
  add_target();
  admin.create_tenant({.id = "other", .owner_email = "owner@other.example"});
  const auto id = publish({.idempotency_key = "k"});
  EXPECT_EQ(publish({.idempotency_key = "k", .envelope = true}), id);
  EXPECT_EQ(count("queue"), 1);
  EXPECT_TRUE(refuses(conflict, id, [&] { publish({.body = "2", .idempotency_key = "k"}); }));
  EXPECT_TRUE(refuses(conflict, id, [&] { publish({.type = "a.b", .idempotency_key = "k"}); }));
  EXPECT_NE(publish({.tenant = "other", .idempotency_key = "k"}), id);
  db.execute("UPDATE depesche.idempotency_keys SET created_at = now() - interval '8 days'");
  EXPECT_NE(publish({.idempotency_key = "k"}), id);
}

TEST_F(Publishing, P5AConcurrentDuplicateWaitsForTheFirst) {
  storage::Transaction first(db);
  const auto id =
      db.query("SELECT depesche.publish('acme', 'tender.published', '{}', 'k')").value<std::string>();
  auto second = std::async(std::launch::async, [&] { return publish({.idempotency_key = "k"}); });
  EXPECT_EQ(second.wait_for(std::chrono::milliseconds(200)), std::future_status::timeout);
  first.commit();
  EXPECT_EQ(second.get(), id);
}

TEST_F(Publishing, P6ATargetGetsOnlyItsTenantEnvironmentAndTypes) {
  admin.set_setting("environments", "production,sandbox");
  admin.create_tenant({.id = "other", .owner_email = "owner@other.example"});
  const auto exact = add_target({.events = {"tender.published"}, .environment = "production"});
  const auto group = add_target({.events = {"bid.won", "tender.*"}, .environment = "production"});
  const auto sandbox = add_target({.environment = "sandbox"});
  add_target({.events = {"tender_published", "tender"}, .environment = "production"});
  add_target({.tenant = "other", .environment = "production"});
  const auto recipients = [&](const char* type, const char* environment) {
    Strings targets;
    for (const auto& delivery :
         admin.show_message(publish({.type = type, .environment = environment})).deliveries) {
      targets.push_back(delivery.target);
    }
    return targets;
  };
  EXPECT_THAT(recipients("tender.published", "production"), ElementsAre(exact, group));
  EXPECT_THAT(recipients("tender.lot.closed", "production"), ElementsAre(group));
  EXPECT_THAT(recipients("tenders.published", "production"), IsEmpty());
  EXPECT_THAT(recipients("tender.published", "sandbox"), ElementsAre(sandbox));
  EXPECT_TRUE(refuses(invalid, "several environments", [&] { publish(); }));
  EXPECT_TRUE(refuses(invalid, "several environments", [&] { add_target(); }));
  EXPECT_TRUE(refuses(invalid, "unknown environment", [&] { publish({.environment = "staging"}); }));
}

TEST_F(Publishing, P7AnUnknownTenantIsAnErrorUnlessMissingOk) {
  EXPECT_TRUE(refuses(not_found, "\"nobody\"", [&] { publish({.tenant = "nobody"}); }));
  EXPECT_TRUE(
      db.query("SELECT depesche.publish('nobody', 'a.b', '{}', missing_ok => true) IS NULL").value<bool>());
  db.query("SELECT depesche.ensure_tenant(id => 'nobody', owner_email => 'a@b.example', language => 'de')");
  db.query("SELECT depesche.ensure_tenant(id => 'nobody', owner_email => 'c@d.example')");
  EXPECT_EQ(admin.show_tenant("nobody").owner_email, "c@d.example");
  EXPECT_EQ(admin.show_tenant("nobody").language, "de");
  EXPECT_EQ(states(publish({.tenant = "nobody"})), "");
}

TEST_F(Publishing, SeveralMessagesAreAllOrNothing) {
  const NewMessage good{.tenant = "acme", .type = "a.b", .body = "1"};
  EXPECT_TRUE(refuses(not_found, "nobody", [&] {
    admin.publish(std::vector{good, NewMessage{.tenant = "nobody", .type = "a.b", .body = "1"}});
  }));
}

class PublishingLines : public Library {
 protected:
  std::int64_t publish_lines(const std::string& text,
                             const NewMessage& common = {.tenant = "acme", .type = "a.b"}) {
    std::istringstream input(text);
    return admin.publish_lines(common, input);
  }
  static std::string good_lines(int count) {
    std::string text;
    for (int i = 0; i < count; ++i) text += fmt::format("{}\n", i);
    return text;
  }
};

TEST_F(PublishingLines, AFileAsEditorsSaveItGivesTheSameBodies) {
  const auto largest = body_of_size(1 << 20);
  EXPECT_EQ(publish_lines("\xEF\xBB\xBF" + largest + "\r\n\r\n \t\n{\"a\": 1}\r\n[2]"), 3);
  Strings bodies;
  for (const auto& id : listed({})) bodies.push_back(admin.show_message(id).body.value());
  EXPECT_TRUE(bodies == (Strings{"[2]", "{\"a\": 1}", largest}));
}

TEST_F(PublishingLines, C4TheQueueKeepsTheirOrder) {
  add_target();
  EXPECT_EQ(publish_lines(good_lines(4500)), 4500);
  const auto bodies =
      db.query("SELECT body FROM depesche.queue JOIN depesche.messages ON id = message_id ORDER BY position");
  EXPECT_TRUE(fmt::format("{}\n", fmt::join(bodies.column<std::string>(), "\n")) == good_lines(4500));
}

TEST_F(PublishingLines, ABadLineIsNamedAndNothingIsPublished) {
  add_target();
  EXPECT_TRUE(refuses(invalid, "line 2003: body is not valid JSON",
                      [&] { publish_lines(good_lines(2001) + "\n{oops\n1\n"); }));
  EXPECT_TRUE(refuses(invalid, "line 2: text must be UTF-8", [&] { publish_lines("1\n\"\xC3\"\n"); }));
  EXPECT_TRUE(refuses(too_large, "line 2: ", [&] { publish_lines("1\n" + body_of_size((1 << 20) + 1)); }));
  EXPECT_TRUE(refuses(too_large, "line 2: ", [&] { publish_lines("1\n" + body_of_size(3 << 20)); }));
  EXPECT_TRUE(refuses(not_found, "nobody", [&] { publish_lines("", {.tenant = "nobody", .type = "a.b"}); }));
}

TEST_F(PublishingLines, P5WithAKeyTheSameFileIsPublishedOnce) {
  const NewMessage keyed{.tenant = "acme", .type = "a.b", .idempotency_key = "import"};
  publish_lines("1\n1\n2\n", keyed);
  publish_lines("1\r\n\r\n1\r\n2\r\n", keyed);
  EXPECT_EQ(count("messages"), 3);
}

}  // namespace
}  // namespace depesche::test
