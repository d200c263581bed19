#include <gmock/gmock.h>

#include "core/bytes.h"
#include "core/keyring.h"
#include "core/secret.h"
#include "core/signing.h"
#include "tests/support/error_matchers.h"

namespace depesche {
namespace {

using namespace std::chrono_literals;

// The example that the Standard Webhooks libraries test with.
TEST(Signing, S1MatchesThePublishedExample) {
  const Signer signer(
      SignatureScheme::standard,
      {{1, signing_key(SignatureScheme::standard, "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw")}});
  EXPECT_THAT(
      signer.headers("msg_p5jXN8AQM9LWM0D4loKWxJek", R"({"test": 2432232314})", Time(1614265330s)),
      testing::ElementsAre("webhook-id: msg_p5jXN8AQM9LWM0D4loKWxJek", "webhook-timestamp: 1614265330",
                           "webhook-signature: v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="));
}

TEST(Signing, S3Row20TheOldSignatureStopsOnTime) {
  const Signer signer(SignatureScheme::standard, {{1, "old", Time(100s)}, {2, "new"}});
  const Signer only_new(SignatureScheme::standard, {{2, "new"}});
  EXPECT_THAT(signer.headers("m", "{}", Time(99s)).back(),
              testing::StartsWith(only_new.headers("m", "{}", Time(99s)).back() + " v1,"));
  EXPECT_EQ(signer.headers("m", "{}", Time(100s)), only_new.headers("m", "{}", Time(100s)));
}

TEST(Signing, S6RyhStartsWithTheOldKeyAndRepeatsA401WithTheOther) {
  const Signer signer(SignatureScheme::ryh, {{1, "old", Time(100s)}, {2, "new"}});
  EXPECT_EQ(signer.chosen_key(Time(), 0), 1);
  EXPECT_EQ(signer.chosen_key(Time(), 2), 2);
  EXPECT_EQ(signer.chosen_key(Time(100s), 1), 2);
  EXPECT_EQ(signer.key_to_repeat_with(401, 1, Time()), 2);
  EXPECT_EQ(signer.key_to_repeat_with(401, 2, Time()), 1);
  EXPECT_EQ(signer.key_to_repeat_with(401, 2, Time(100s)), std::nullopt);
  EXPECT_EQ(signer.key_to_repeat_with(403, 1, Time()), std::nullopt);
}

TEST(Secrets, S2AreImportedWithOrWithoutTheirPrefix) {
  const auto secret = generate_secret(SignatureScheme::standard);
  EXPECT_EQ(signing_key(SignatureScheme::standard, secret).size(), 32);
  EXPECT_EQ(import_secret(SignatureScheme::standard, " " + secret.substr(6) + "\r\n"), secret);
  for (const char* malformed : {"", "whsec_", "whsec_c2hvcnQ=", "whsec_not base64 but long enough to be"}) {
    EXPECT_THAT([&] { import_secret(SignatureScheme::standard, malformed); }, test::refuses_with("base64"));
  }
}

TEST(Secrets, S5AKeyPairImportsAsItsSeed) {
  const auto secret = generate_secret(SignatureScheme::ed25519);
  const auto seed = signing_key(SignatureScheme::ed25519, secret);
  const auto pair = seed + from_base64(public_key(secret).substr(5)).value_or("");
  EXPECT_EQ(import_secret(SignatureScheme::ed25519, "whsk_" + to_base64(pair)), secret);
  EXPECT_THAT([&] { import_secret(SignatureScheme::ed25519, "whsk_" + to_base64(seed + seed)); },
              test::refuses_with("key pair"));
}

TEST(Keyrings, S7ASecretOpensOnlyUnchangedForItsTargetUnderItsKey) {
  const auto key = Keyring::generate_key();
  const Keyring ring(key);
  auto sealed = ring.seal(ring.fingerprints().front(), "the secret", "tgt_a");
  EXPECT_THAT(sealed, testing::Not(testing::HasSubstr("the secret")));
  EXPECT_EQ(Keyring(Keyring::generate_key() + "," + key).open(sealed, "tgt_a"), "the secret");
  EXPECT_THAT([&] { return ring.open(sealed, "tgt_b"); }, test::refuses_with("another target"));
  EXPECT_THAT([&] { return Keyring(Keyring::generate_key()).open(sealed, "tgt_a"); },
              test::refuses_with("wrong secret key"));
  sealed[25] ^= 1;
  EXPECT_THAT([&] { return ring.open(sealed, "tgt_a"); }, test::refuses_with("damaged"));
}

}  // namespace
}  // namespace depesche
