#include <future>

#include "core/time.h"
#include "tests/service/fixture.h"

namespace depesche::test {
namespace {

using namespace std::chrono_literals;
using enum ErrorCode;
using Targets = Library;

TEST_F(Targets, R5BadInputChangesNothing) {
  const auto add = [&](const NewTarget& target) { return [this, target] { add_target(target); }; };
  EXPECT_TRUE(refuses(invalid, "https", add({.url = "http://receiver.example/"})));
  EXPECT_TRUE(refuses(invalid, "blocked address", add({.url = "https://127.0.0.1/"})));
  EXPECT_TRUE(refuses(invalid, "event pattern", add({.events = {"ten*der"}})));
  EXPECT_TRUE(refuses(not_found, "did you mean \"standard\"", add({.policy = "standart"})));
  EXPECT_TRUE(refuses(invalid, "line break", add({.headers = {"X-A: b\r\nX-C: d"}})));
  EXPECT_TRUE(refuses(invalid, "whsec_", add({.secret = "not a secret"})));
  EXPECT_TRUE(refuses(invalid, "rate limit", add({.rate_limit = -1})));
  EXPECT_TRUE(refuses(invalid, "control characters", add({.description = "\x1b[2J"})));
  const auto id = add_target();
  EXPECT_TRUE(refuses(invalid, "credentials", [&] {
    admin.update_target(id, {.url = "https://a:b@receiver.example/", .ordered = true});
  }));
  EXPECT_TRUE(refuses(not_found, "tgt_0", [&] { admin.pause_target("tgt_0"); }));
  EXPECT_TRUE(fails(invalid, "cursor", [&] { admin.list_targets({}, {.cursor = "1x"}); }));
}

TEST_F(Targets, AnUpdateKeepsWhatItDoesNotName) {
  const auto id =
      add_target({.events = {"a.*"}, .headers = {"X-Token: t"}, .rate_limit = 5, .description = "ERP"});
  auto target = admin.update_target(id, {.url = " https://NEW.example:8443/x?token=1 ", .ordered = true});
  EXPECT_EQ(target.host, "new.example:8443");
  EXPECT_THAT(target.events, ElementsAre("a.*"));
  EXPECT_THAT(target.header_names, ElementsAre("X-Token"));
  EXPECT_EQ(target.rate_limit, 5);
  EXPECT_EQ(target.description, "ERP");
  target = admin.update_target(id, {.headers = Strings{}, .rate_limit = 0});
  EXPECT_TRUE(target.ordered);
  EXPECT_EQ(target.rate_limit, std::nullopt);
  EXPECT_THAT(target.header_names, IsEmpty());
}

TEST_F(Targets, AreListedByStateInPages) {
  const Strings ids{add_target(), add_target(), add_target(), add_target()};
  admin.pause_target(ids[1]);
  admin.remove_target(ids[2]);
  const auto first = admin.list_targets({}, {.limit = 2});
  EXPECT_THAT(first.data, SizeIs(2));
  EXPECT_THAT(admin.list_targets({}, {.cursor = first.next_cursor.value()}).data,
              ElementsAre(testing::Field(&Target::id, ids[3])));
  EXPECT_THAT(admin.list_targets({.state = TargetState::paused}).data,
              ElementsAre(testing::Field(&Target::id, ids[1])));
}

TEST_F(Targets, GetTheDefaultPolicy) {
  admin.set_setting("default_policy", "ryh");
  const auto target = admin.show_target(add_target());
  EXPECT_EQ(target.policy, "ryh");
  EXPECT_EQ(target.signature, "ryh");
  EXPECT_FALSE(target.secret_visible);
}

TEST_F(Targets, D1ANewUrlClearsFailuresThrottleAndHoldButTheSameUrlDoesNot) {
  const auto id = add_target({.url = "https://old.example/"});
  db.execute(R"(UPDATE depesche.targets
                SET throttled = true, held_until = now() + '1 hour', failing_for = '96 hours', last_failure_at = now())");
  const auto same = admin.update_target(id, {.url = "https://old.example/"});
  EXPECT_TRUE(same.throttled && same.held_until && same.last_failure_at);
  const auto moved = admin.update_target(id, {.url = "https://new.example/"});
  EXPECT_FALSE(moved.throttled || moved.held_until || moved.last_failure_at);
  EXPECT_EQ(count("targets WHERE failing_for = '0' AND health_epoch = 1"), 1);
}

TEST_F(Targets, D4ResumeReportsWhatWasMissedAndQueuesItOnlyOnRequest) {
  const auto id = add_target();
  const auto discarded = publish();
  discard(discarded);
  disable(id);
  const auto missed = publish();
  EXPECT_EQ(admin.show_target(id).disabled_reason, "gone");
  EXPECT_EQ(states(missed), "missed");
  EXPECT_EQ(admin.count_dead_letters(id).count, 2);
  EXPECT_TRUE(refuses(conflict, "disabled", [&] { admin.pause_target(id); }));

  auto resumed = admin.resume_target(id);
  EXPECT_EQ(resumed.target.state, TargetState::active);
  EXPECT_EQ(resumed.dead_letters.count, 2);
  EXPECT_LT(abs(resumed.dead_letters.oldest_expires_at.value() - system_time() - 168h), 10min);
  EXPECT_EQ(states(missed), "missed");

  resumed = admin.resume_target(id, true);
  EXPECT_EQ(resumed.queued, 2);
  EXPECT_EQ(resumed.dead_letters.count, 0);
  EXPECT_EQ(states(missed) + "," + states(discarded), "pending,pending");
}

TEST_F(Targets, D5PauseKeepsDeliveriesAndRemoveCancelsThem) {
  const auto id = add_target();
  admin.pause_target(id);
  const auto message = publish();
  admin.resume_target(id);
  EXPECT_EQ(states(message), "pending");
  admin.remove_target(id);
  EXPECT_EQ(states(message), "cancelled");
  EXPECT_EQ(count("queue") + count("secrets"), 0);
  EXPECT_EQ(states(publish()), "");
  EXPECT_TRUE(fails(not_found, id, [&] { admin.resume_target(id); }));
}

TEST_F(Targets, TheChartHasSevenDaysEndingToday) {
  const auto id = add_target();
  db.execute(
      R"(INSERT INTO depesche.target_days SELECT id, (now() AT TIME ZONE 'UTC')::date - ago, 10 + ago, 1
                FROM depesche.targets, unnest(ARRAY[0, 6, 7]) ago)");
  const auto days = admin.target_days(id);
  std::vector<std::int64_t> succeeded(days.size());
  std::ranges::transform(days, succeeded.begin(), &TargetDay::succeeded);
  EXPECT_THAT(succeeded, ElementsAre(16, 0, 0, 0, 0, 0, 10));
  EXPECT_EQ(days.back().day, std::chrono::floor<std::chrono::days>(system_time()));
}

/// A worker's rows without a worker, so that the test decides when it answers.
class Binding : public Library {
 protected:
  Binding() {
    db.execute(R"(INSERT INTO depesche.workers (id, name, expires_at, sends_mail, key_fingerprints)
                  VALUES (7, 'test', now() + '1 hour', false, '{}');
                  UPDATE depesche.targets SET worker_id = 7)");
  }

  void expect_to_wait_for(const char* answer, const std::function<void()>& command) {
    auto running = std::async(std::launch::async, command);
    while (count("targets WHERE version > acknowledged_version") == 0) {
      ASSERT_EQ(running.wait_for(2ms), std::future_status::timeout) << "it told no worker";
    }
    EXPECT_EQ(running.wait_for(100ms), std::future_status::timeout);
    db.execute(answer);
    running.get();
  }

  std::string target = add_target();
};

TEST_F(Binding, S4CommandsReturnOnlyOnceTheWorkerHasAcknowledged) {
  const auto message = publish();
  const std::vector<std::function<void()>> commands{
      [&] { admin.replace_secret(target); },
      [&] { admin.renew_secret(target); },
      [&] { admin.pause_target(target); },
      [&] { admin.update_target(target, {.url = "https://new.example/"}); },
      [&] { admin.cancel_message(message); },
      [&] { admin.set_setting("sending", "off"); },
      [&] { admin.remove_target(target); },
      [&] { admin.remove_tenant("acme"); },
  };
  for (std::size_t i = 0; i < commands.size(); ++i) {
    SCOPED_TRACE(i);
    expect_to_wait_for("UPDATE depesche.targets SET acknowledged_version = version", commands[i]);
  }
}

TEST_F(Binding, S4OrItsLeaseHasRunOut) {
  expect_to_wait_for("UPDATE depesche.workers SET expires_at = now()", [&] { admin.replace_secret(target); });
}

}  // namespace
}  // namespace depesche::test
