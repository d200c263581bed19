#include <algorithm>

#include "core/time.h"
#include "tests/service/fixture.h"

namespace depesche::test {
namespace {

using namespace std::chrono_literals;
using enum ErrorCode;
using enum DeliveryState;
using Messages = Library;

TEST_F(Messages, R3ShowGivesEachAttemptAndTheNextOnesTime) {
  add_target();
  const auto id = publish();
  await_retry(id);
  auto delivery = admin.show_message(id).deliveries.at(0);
  EXPECT_LT(abs(delivery.next_attempt_at.value() - system_time() - 1h), 10min);
  deliver(id);
  delivery = admin.show_message(id).deliveries.at(0);
  EXPECT_EQ(delivery.state, delivered);
  EXPECT_EQ(delivery.next_attempt_at, std::nullopt);
  ASSERT_THAT(delivery.attempts, SizeIs(2));
  EXPECT_EQ(delivery.attempts[0].status, 500);
  EXPECT_EQ(delivery.attempts[0].response, "out of order");
  EXPECT_EQ(delivery.attempts[0].duration, 34ms);
  EXPECT_EQ(delivery.attempts[1].status, 204);
}

TEST_F(Messages, BadInputGetsAClearError) {
  EXPECT_TRUE(fails(not_found, "msg_", [&] { admin.show_message("17"); }));
  EXPECT_TRUE(fails(not_found, "retention", [&] { admin.show_message(MessageId().text()); }));
  EXPECT_TRUE(fails(invalid, "cursor", [&] { admin.list_messages({}, {.cursor = "17"}); }));
  EXPECT_TRUE(fails(invalid, "did you mean \"missed\"", [&] { parse_delivery_states("pending,mised"); }));
}

bool matches(const Message& message, const MessageFilter& filter) {
  const auto& type = filter.type.value_or("*");
  const bool any_delivery = std::ranges::any_of(message.deliveries, [&](const auto& delivery) {
    return filter.target.value_or(delivery.target) == delivery.target &&
           (filter.states.empty() || std::ranges::count(filter.states, delivery.state) > 0);
  });
  return filter.tenant.value_or(message.tenant) == message.tenant &&
         filter.environment.value_or(message.environment) == message.environment &&
         (type == message.type ||
          (type.ends_with('*') && message.type.starts_with(type.substr(0, type.size() - 1)))) &&
         message.created_at >= filter.since.value_or(Time::min()) &&
         message.created_at < filter.until.value_or(Time::max()) &&
         (any_delivery || (!filter.target && filter.states.empty()));
}

TEST_F(Messages, EveryFilterListsWhatShowSaysOfEachMessage) {
  admin.set_setting("environments", "production,sandbox");
  admin.create_tenant({.id = "other", .owner_email = "owner@other.example"});
  const auto all_types = add_target({.environment = "production"});
  const auto disabled = add_target({.events = {"bid.*"}, .environment = "production"});
  add_target({.environment = "sandbox"});
  add_target({.tenant = "other", .events = {"bid.*"}, .environment = "production"});
  disable(disabled);
  std::vector<Message> newest_first;
  for (int i = 0; i < 40; ++i) {
    const auto id = publish({.tenant = i % 3 == 0 ? "other" : "acme",
                             .type = i % 2 == 0 ? "bid.won" : "tender.published",
                             .environment = i % 7 == 0 ? "sandbox" : "production"});
    if (i % 5 == 0) deliver(id);
    if (i % 5 == 1) discard(id);
    if (i % 5 == 2) await_retry(id);
    if (i % 10 == 3) admin.cancel_message(id);
    if (i == 20) db.query("SELECT depesche.set_aside(id, 100) FROM depesche.targets");
    newest_first.insert(newest_first.begin(), admin.show_message(id));
  }

  const std::vector<MessageFilter> filters{
      {},
      {.tenant = "acme"},
      {.target = all_types},
      {.target = disabled},
      {.tenant = "other", .target = all_types},
      {.type = "bid.*"},
      {.tenant = "acme", .type = "tender.published"},
      {.environment = "sandbox"},
      {.tenant = "acme", .environment = "sandbox"},
      {.since = newest_first[30].created_at, .until = newest_first[5].created_at}};
  const std::vector<std::vector<DeliveryState>> state_sets{{},       {pending},   {delivered},
                                                           {missed}, {cancelled}, {discarded, missed}};
  for (std::size_t i = 0; i < filters.size() * state_sets.size(); ++i) {
    auto filter = filters[i / state_sets.size()];
    filter.states = state_sets[i % state_sets.size()];
    Strings expected;
    for (const auto& message : newest_first) {
      if (matches(message, filter)) expected.push_back(message.id);
    }
    EXPECT_EQ(listed(filter, 4), expected) << "combination " << i;
  }
}

TEST_F(Messages, AFewMatchesAreFoundBehindManyOthers) {
  const auto target = add_target();
  const auto done = publish({.type = "bulk.old"});
  deliver(done);
  const auto rare = publish({.type = "rare"});
  publish_many(3100, "bulk.old");
  publish_many(11'000, "bulk.new");
  EXPECT_THAT(listed({.type = "rare"}), ElementsAre(rare));
  EXPECT_THAT(listed({.states = {delivered}}), ElementsAre(done));
  EXPECT_THAT(listed({.target = target, .states = {delivered}}), ElementsAre(done));
  EXPECT_THAT(listed({.tenant = "acme", .type = "bulk.old"}, 1000), SizeIs(3101));
  EXPECT_THAT(listed({.target = target, .states = {pending}, .type = "bulk.old"}, 1000), SizeIs(3100));
}

TEST_F(Messages, ATypeOfManyTenantsIsListedInOrderFromBehindManyOthers) {
  db.execute(R"(
    SELECT depesche.ensure_tenant('t' || n, 'owner@t.example') FROM generate_series(0, 129) n;
    SELECT depesche.publish('t' || CASE WHEN n % 3 = 0 THEN 7 ELSE n % 130 END, 'old.' || n % 4, '{}')
    FROM generate_series(1, 900) n)");
  const auto all = listed({});
  const auto of_one = listed({.tenant = "t7"});
  const auto of_a_type = listed({.type = "old.1"});
  ASSERT_THAT(all, SizeIs(900));
  ASSERT_THAT(of_a_type, SizeIs(225));
  publish_many(11'000, "older", "t7");
  EXPECT_EQ(listed({.type = "old.*"}, 1000), all);
  EXPECT_EQ(listed({.type = "old.1"}, 1000), of_a_type);
  EXPECT_EQ(listed({.tenant = "t7", .type = "old.*"}, 7), of_one);
  EXPECT_THAT(admin.list_messages({.type = "old.*"}).data, SizeIs(50));
}

TEST_F(Messages, OnePageReachesTheDeliveredOfManyTargetsBehindABacklog) {
  add_target();
  db.execute(R"(
    SELECT depesche.ensure_tenant('t' || n, 'owner@t.example') FROM generate_series(1, 1100) n;
    INSERT INTO depesche.targets (public_id, tenant_id, url, environment)
    SELECT 'tgt_' || id, id, 'https://127.0.0.1/', 'production' FROM depesche.tenants WHERE public_id LIKE 't%')");
  Strings done;
  for (int n = 1; n <= 130; ++n) {
    done.insert(done.begin(), publish({.tenant = "t" + std::to_string(n)}));
    deliver(done.front());
  }
  publish_many(11'000);
  EXPECT_THAT(admin.list_messages({.states = {delivered}}).data, SizeIs(50));
  EXPECT_EQ(listed({.states = {delivered}}, 1000), done);
}

TEST_F(Messages, TheDeliveredAreFoundAmongManyFailedAttempts) {
  const auto target = add_target();
  publish_many(1'700);
  // So many that the search takes several rounds, one of which ends among the delivered ones.
  db.execute(R"(
    INSERT INTO depesche.attempts (message_id, segment, target_id, started_at, duration_ms, status)
    SELECT message_id, segment, target_id, now(), 1, 500 FROM depesche.queue, generate_series(1, 50))");
  const auto all = listed({}, 1000);
  Strings done;
  for (const int place : {1599, 1600, 1601, 1602, 1603, 1604, 1605, 1699}) {
    deliver(done.emplace_back(all.at(place)));
  }
  EXPECT_EQ(listed({.states = {delivered}}), done);
  EXPECT_EQ(listed({.target = target, .states = {delivered}}), done);
}

TEST_F(Messages, Y7CancelWithdrawsFromAllTargetsForGood) {
  add_target();
  const auto waiting = publish({.body = "\"confidential\""});
  await_retry(waiting);
  const auto dead = publish();
  discard(dead);
  const auto done = publish();
  deliver(done);

  EXPECT_EQ(admin.cancel_message(waiting, true).cancelled, 1);
  EXPECT_EQ(admin.cancel_message(dead).cancelled, 1);
  EXPECT_EQ(admin.cancel_message(done).cancelled, 0);
  EXPECT_EQ(states(waiting) + "," + states(dead) + "," + states(done), "cancelled,cancelled,delivered");
  EXPECT_EQ(admin.show_message(waiting).body, std::nullopt);
  EXPECT_EQ(admin.show_message(waiting).deliveries.at(0).attempts.at(0).response, std::nullopt);
  EXPECT_EQ(admin.show_message(dead).body, "{}");
  EXPECT_EQ(admin.replay({.tenant = "acme", .all = true}).queued, 0);
  EXPECT_TRUE(refuses(conflict, "cancelled", [&] { admin.replay({.tenant = "acme", .message = done}); }));
}

TEST_F(Messages, Y7OneWithoutTargetsCanBeErased) {
  const auto id = publish();
  EXPECT_EQ(admin.cancel_message(id, true).cancelled, 0);
  EXPECT_EQ(admin.show_message(id).body, std::nullopt);
}

}  // namespace
}  // namespace depesche::test
