#include "core/bytes.h"
#include "core/keyring.h"
#include "core/time.h"
#include "tests/service/fixture.h"

namespace depesche::test {
namespace {

using namespace std::chrono_literals;
using enum ErrorCode;

class Secrets : public Library {
 protected:
  Admin with_key(const std::string& key) {
    return Admin({.database_url = database.url(), .secret_key = key});
  }
};

TEST_F(Secrets, S2EachTargetHasItsOwnOrAnImportedOne) {
  const auto first = admin.show_secret(add_target()).value;
  EXPECT_THAT(first, StartsWith("whsec_"));
  EXPECT_THAT(from_base64(first.substr(6)).value(), SizeIs(32));
  EXPECT_NE(admin.show_secret(add_target()).value, first);
  EXPECT_EQ(admin.show_secret(add_target({.secret = first})).value, first);
}

TEST_F(Secrets, S3EachOlderSecretKeepsItsOwnTimeAndTenAreTheMost) {
  const auto id = add_target();
  const auto renewed = admin.renew_secret(id);
  EXPECT_EQ(admin.show_secret(id).value, renewed.value);
  EXPECT_LT(abs(renewed.overlap_ends_at.value() - system_time() - 24h), 10min);
  for (int i = 2; i < 10; ++i) admin.renew_secret(id);
  EXPECT_EQ(db.query("SELECT min(expires_at) FROM depesche.secrets").value<Time>(), renewed.overlap_ends_at);
  EXPECT_TRUE(refuses(conflict, "10 valid secrets", [&] { admin.renew_secret(id); }));
}

TEST_F(Secrets, S4ReplaceLeavesOnlyTheNewOne) {
  const auto id = add_target();
  const auto old = admin.renew_secret(id);
  EXPECT_TRUE(refuses(invalid, "whsec_", [&] { admin.replace_secret(id, "whsec_short"); }));
  const auto replaced = admin.replace_secret(id);
  EXPECT_NE(replaced.value, old.value);
  EXPECT_EQ(replaced.overlap_ends_at, std::nullopt);
  EXPECT_EQ(count("secrets"), 1);
}

TEST_F(Secrets, S5OnlyThePublicKeyIsEverShown) {
  admin.create_policy("pair", "standard", {{"signature", "ed25519"}, {"secret_visible", "false"}});
  const auto added =
      admin.add_target({.tenant = "acme", .url = "https://receiver.example/", .policy = "pair"});
  const auto& id = added.target.id;
  for (const auto& secret :
       {added.secret, admin.show_secret(id), admin.renew_secret(id), admin.replace_secret(id)}) {
    EXPECT_TRUE(secret.is_public_key);
    EXPECT_THAT(secret.value, StartsWith("whpk_"));
  }
  EXPECT_TRUE(refuses(conflict, "key pair", [&] { admin.update_target(id, {.policy = "standard"}); }));
}

TEST_F(Secrets, S6RyhShowsAKeyOnceAndHasAtMostTwo) {
  const auto id = add_target({.policy = "ryh", .secret = "any text"});
  EXPECT_TRUE(refuses(forbidden, "only when it is made", [&] { admin.show_secret(id); }));
  EXPECT_TRUE(refuses(conflict, "replace", [&] { admin.update_target(id, {.policy = "standard"}); }));
  EXPECT_EQ(admin.renew_secret(id, "other text").value, "other text");
  EXPECT_TRUE(refuses(conflict, "2 valid secrets", [&] { admin.renew_secret(id); }));
  db.execute("UPDATE depesche.secrets SET expires_at = now() WHERE expires_at IS NOT NULL");
  admin.renew_secret(id);
  EXPECT_EQ(count("secrets"), 2);
}

TEST_F(Secrets, S7NeitherSecretsNorHeaderValuesAreStoredInTheClear) {
  const auto secret = admin.show_secret(add_target({.headers = {"Authorization: Bearer hunter2"}})).value;
  const auto stored = dump();
  for (const auto& text : {secret.substr(6), from_base64(secret.substr(6)).value(), std::string("hunter2")}) {
    EXPECT_THAT(stored, Not(testing::AnyOf(HasSubstr(text), HasSubstr(to_hex(text)))));
  }
}

TEST_F(Secrets, S7ASecretOpensOnlyForItsTarget) {
  add_target();
  const auto second = add_target();
  db.execute(
      "UPDATE depesche.secrets SET sealed = (SELECT sealed FROM depesche.secrets ORDER BY id LIMIT 1)");
  EXPECT_TRUE(fails(internal, "another target", [&] { admin.show_secret(second); }));
  const auto replaced = admin.replace_secret(second);
  EXPECT_EQ(admin.show_secret(second).value, replaced.value);
}

TEST_F(Secrets, S7AWrongOrMissingKeyIsRefusedWhereOneIsNeeded) {
  const auto id = add_target();
  auto wrong = with_key(Admin::generate_key());
  EXPECT_TRUE(refuses(misconfigured, "wrong secret key", [&] { wrong.replace_secret(id); }));
  EXPECT_TRUE(refuses(misconfigured, "wrong secret key",
                      [&] { wrong.add_target({.tenant = "acme", .url = "https://a.example/"}); }));
  EXPECT_TRUE(refuses(misconfigured, "wrong secret key", [&] { wrong.reencrypt_secrets(); }));
  EXPECT_TRUE(refuses(misconfigured, "depesche keygen", [&] { with_key("").show_secret(id); }));
  EXPECT_EQ(with_key("").update_target(id, {.ordered = true}).id, id);
}

TEST_F(Secrets, S7TheOperatorsKeyCanBeChangedOnceEveryWorkerHasIt) {
  const auto id = add_target({.headers = {"X-Token: t"}});
  const auto secret = admin.renew_secret(id).value;
  const auto new_key = Admin::generate_key();
  auto both = with_key(new_key + "," + options.secret_key);
  db.execute(R"(INSERT INTO depesche.workers (id, name, expires_at, sends_mail, key_fingerprints)
                SELECT 7, 'host-a', now() + '1 hour', false, ARRAY[key_fingerprint] FROM depesche.settings)");
  EXPECT_TRUE(refuses(conflict, "host-a", [&] { both.reencrypt_secrets(); }));
  // Until the change, what is sealed must open for those who have only the old key.
  EXPECT_NO_THROW(
      admin.show_secret(both.add_target({.tenant = "acme", .url = "https://a.example/"}).target.id));

  db.query("UPDATE depesche.workers SET key_fingerprints = key_fingerprints || $1",
           Keyring(new_key).fingerprints());
  EXPECT_EQ(both.reencrypt_secrets(), 2);
  EXPECT_EQ(both.reencrypt_secrets(), 0);
  EXPECT_EQ(with_key(new_key).show_secret(id).value, secret);
  const auto headers = db.query("SELECT sealed_headers FROM depesche.targets WHERE public_id = $1", id);
  EXPECT_EQ(Keyring(new_key).open(headers.value<std::string>(), id), "X-Token: t");
  EXPECT_TRUE(refuses(misconfigured, "wrong secret key", [&] { admin.renew_secret(id); }));
}

}  // namespace
}  // namespace depesche::test
