#include <map>

#include "tests/service/fixture.h"

namespace depesche::test {
namespace {

using namespace std::chrono_literals;
using enum ErrorCode;
using testing::Contains;
using testing::Pair;
using Operating = Library;

TEST_F(Operating, APolicyInheritsWhatItDoesNotSet) {
  admin.create_policy("quick", "ryh", {{"timeout", "1s"}, {"jitter", "0"}});
  admin.create_policy("quicker", "quick", {{"timeout", "500ms"}});
  EXPECT_THAT(
      admin.show_policy("quicker").values,
      testing::IsSupersetOf({Pair("signature", "ryh"), Pair("jitter", "0"), Pair("timeout", "500ms")}));
  EXPECT_FALSE(admin.show_policy("quicker").built_in);
  EXPECT_THAT(admin.list_policies().data, SizeIs(4));
}

TEST_F(Operating, APolicyThatCannotWorkIsRefused) {
  const auto create = [&](const PolicyValues& changes) {
    return [this, changes] { admin.create_policy("new", "standard", changes); };
  };
  EXPECT_TRUE(refuses(invalid, "did you mean \"timeout\"", create({{"timeuot", "1s"}})));
  EXPECT_TRUE(refuses(invalid, "retry_delays", create({{"retry_delays", "1s,0s"}})));
  EXPECT_TRUE(refuses(invalid, "longer than deadline", create({{"deadline", "10s"}})));
  EXPECT_TRUE(refuses(conflict, "exists", [&] { admin.create_policy("ryh", "standard"); }));
  EXPECT_TRUE(refuses(invalid, "name", [&] { admin.create_policy("a b", "standard"); }));
}

TEST(Scheduling, T5ABuiltInPolicyNeedsNoDatabase) {
  Admin admin({});
  const auto schedule = admin.schedule("standard", 1h);
  ASSERT_THAT(schedule.attempts, SizeIs(10));
  EXPECT_EQ(schedule.attempts.back().earliest, 75h + 35min + 5s);
  EXPECT_EQ(schedule.attempts.back().delay, 24h);
  EXPECT_GT(schedule.attempts.back().latest, 83h);
  EXPECT_EQ(schedule.gets_through, 5);
  EXPECT_EQ(admin.schedule("standard", 3min).gets_through, 3);
  EXPECT_EQ(admin.schedule("ryh", 1h).gets_through, std::nullopt);
}

TEST_F(Operating, EachSettingIsReadBackAsItWasSet) {
  const std::map<std::string, std::string> values{{"retention", "30d"},
                                                  {"digest_interval", "500ms"},
                                                  {"environments", "production,sandbox"},
                                                  {"default_policy", "ryh"},
                                                  {"sending", "off"},
                                                  {"mail", "off"},
                                                  {"product_name", "Vergabe Süd"},
                                                  {"accent_color", "#aa00ff"},
                                                  {"settings_url", "https://app.example/hooks"},
                                                  {"support_email", "help@app.example"}};
  for (const auto& [key, value] : values) admin.set_setting(key, value);
  std::map<std::string, std::string> read;
  for (const auto& setting : admin.list_settings()) read[setting.key] = setting.value;
  EXPECT_EQ(read, values);
}

TEST_F(Operating, ABadSettingChangesNothing) {
  add_target();
  const auto set = [&](const char* key, const char* value) {
    return [this, key, value] { admin.set_setting(key, value); };
  };
  EXPECT_TRUE(refuses(invalid, "did you mean \"retention\"", set("retension", "7d")));
  EXPECT_TRUE(refuses(invalid, "\"7\"", set("retention", "7")));
  EXPECT_TRUE(refuses(invalid, "at least", set("retention", "0s")));
  EXPECT_TRUE(refuses(invalid, "on or off", set("sending", "no")));
  EXPECT_TRUE(refuses(invalid, "at least one", set("environments", " , ")));
  EXPECT_TRUE(refuses(conflict, "\"production\" still has targets", set("environments", "sandbox")));
  EXPECT_TRUE(refuses(not_found, "unknown policy", set("default_policy", "none")));
  EXPECT_TRUE(refuses(invalid, "one line", set("product_name", "a\r\nBcc: b")));
  EXPECT_TRUE(refuses(invalid, "#2456d6", set("accent_color", "red;}")));
  for (const char* url : {"javascript:void(0)", "ftp://app.example", "app.example", "https://",
                          "https://:443/", "https://app.example:port/", "https://app.example/a b"}) {
    EXPECT_TRUE(refuses(invalid, "must look like https://", set("settings_url", url))) << url;
  }
  EXPECT_TRUE(refuses(invalid, "support@", set("support_email", "help")));
}

TEST_F(Operating, APortalLinkNeedsAWellFormedOrigin) {
  const auto link = [&](const char* base_url) {
    return create_portal_link(admin, {.tenant = "acme", .base_url = base_url}).url;
  };
  EXPECT_THAT(link(" HTTPS://Hooks.example:443/ "),
              StartsWith("https://hooks.example:443/portal/acme/enter?"));
  EXPECT_THAT(link("http://[::1]:8080"), StartsWith("http://[::1]:8080/portal/"));
  for (const char* bad : {"hooks.example", "https://:8080", "https://hooks.example:99999", "https://[::1",
                          "https://jo@hooks.example", "https://hooks.example?a", "https://bücher.example"}) {
    EXPECT_TRUE(refuses(invalid, "base URL", [&] { link(bad); })) << bad;
  }
}

TEST_F(Operating, Y6TheAuditLogSaysWhoDidWhatAndHoldsNoSecret) {
  admin.set_actor("user:42");
  const auto id = add_target({.url = "https://receiver.example/token123", .headers = {"X-Token: token123"}});
  admin.update_tenant("acme", {.language = "de"});
  admin.update_target(id, {.url = "https://new.example/token123"});
  admin.pause_target(id);
  admin.resume_target(id, true);
  admin.show_secret(id);
  admin.renew_secret(id);
  admin.replace_secret(id);
  admin.cancel_message(publish());
  admin.create_policy("mine", "standard");
  admin.set_setting("mail", "off");
  admin.remove_target(id);
  Strings actions;
  const auto page = admin.list_audit({}, {.limit = 13});
  for (const auto& entry : page.data) {
    actions.insert(actions.begin(), entry.action);
    EXPECT_EQ(entry.actor, "user:42");
    EXPECT_THAT(entry.detail, Not(testing::ContainsRegex("token123|whsec_")));
  }
  EXPECT_THAT(actions, ElementsAre("target.add", "tenant.update", "target.update", "target.pause",
                                   "target.resume", "replay", "secret.show", "secret.renew", "secret.replace",
                                   "message.cancel", "policy.create", "setting.set", "target.remove"));
  EXPECT_THAT(admin.list_audit({}, {.cursor = page.next_cursor.value()}).data,
              ElementsAre(testing::Field(&AuditEntry::action, "tenant.create")));
  EXPECT_THAT(admin.list_audit({.subject = "mine"}).data, SizeIs(1));
}

TEST_F(Operating, StatusCountsTheBacklogTargetsWorkersAndMail) {
  admin.pause_target(add_target({.events = {"paused"}}));
  disable(add_target({.events = {"never"}}));
  add_target({.events = {"live"}});
  publish_many(1500, "paused");
  EXPECT_EQ(admin.status().backlog_age, std::nullopt);
  publish({.type = "live"});
  db.execute(R"(INSERT INTO depesche.workers (id, name, expires_at, sends_mail, key_fingerprints)
                VALUES (1, 'alive', now() + '1 hour', false, '{}'), (2, 'dead', now(), true, '{}');
                UPDATE depesche.targets SET worker_id = 1 WHERE state <> 'disabled')");
  const auto status = admin.status();
  EXPECT_EQ(status.backlog, 1501);
  EXPECT_GT(status.backlog_age, 0s);
  EXPECT_THAT((std::vector{status.active_targets, status.paused_targets, status.disabled_targets}),
              ElementsAre(1, 1, 1));
  ASSERT_THAT(status.workers, SizeIs(1));
  EXPECT_EQ(status.workers[0].targets, 2);
  EXPECT_EQ(status.mail_waiting, 1);
  EXPECT_FALSE(status.smtp_configured);
}

TEST_F(Operating, StatusEstimatesALargeBacklog) {
  db.execute(R"(INSERT INTO depesche.queue (message_id, target_id, segment, body_size, lane, txid)
                SELECT lpad(to_hex(i), 32, '0')::uuid, 1, 1, 2, 3, NULL FROM generate_series(1, 150000) i)");
  const auto status = admin.status();
  EXPECT_TRUE(status.backlog_is_estimate);
  EXPECT_NEAR(status.backlog, 150'000, 22'000);
}

std::map<std::string, CheckResult> findings(const Options& options) {
  std::map<std::string, CheckResult> results;
  for (const auto& check : Admin(options).doctor()) {
    results[check.name] = check.result;
    EXPECT_EQ(check.fix.empty(), check.result == CheckResult::ok) << check.name;
  }
  return results;
}

TEST_F(Operating, DoctorFindsEachProblemAndSaysHowToFixIt) {
  using enum CheckResult;
  add_target();
  EXPECT_THAT(
      findings(options),
      testing::IsSupersetOf({Pair("schema", ok), Pair("key", ok), Pair("clock", ok), Pair("trust store", ok),
                             Pair("replication", ok), Pair("workers", warning), Pair("smtp", warning)}));
  EXPECT_THAT(
      findings({.database_url = database.url(),
                .secret_key = Admin::generate_key(),
                .ca_file = "/no/such.pem",
                .smtp_url = "ftp://x"}),
      testing::IsSupersetOf({Pair("key", failed), Pair("trust store", failed), Pair("smtp", failed)}));
  EXPECT_THAT(findings({.database_url = database.url() + "_missing"}), Contains(Pair("database", failed)));
  db.execute("DROP SCHEMA depesche CASCADE");
  EXPECT_THAT(findings(options), testing::IsSupersetOf({Pair("schema", failed), Pair("key", ok)}));
}

}  // namespace
}  // namespace depesche::test
