#include "storage/digests.h"

#include <gmock/gmock.h>

#include <future>

#include "storage/migrate.h"
#include "storage/outbox.h"
#include "tests/support/test_database.h"

namespace depesche::storage {
namespace {

using namespace std::chrono_literals;

class Digests : public testing::Test {
 protected:
  Digests() {
    migrate(db);
    db.execute("SELECT depesche.ensure_tenant('acme', 'owner@acme.example')");
  }

  void discard(std::int32_t count, Duration ago) {
    db.query(R"(
      INSERT INTO depesche.digest_entries (tenant_id, target, message_id, event_type, cause, discarded_at)
      SELECT id, 'tgt_1', gen_random_uuid(), 'tender.published', 'attempts', now() - $2
      FROM depesche.tenants, generate_series(1, $1) WHERE public_id = 'acme')",
             count, ago);
  }

  void make_check_due() { db.execute("UPDATE depesche.upkeep SET ran_at = now() - interval '6 minutes'"); }

  /// The digest that a worker would now send, which then counts as sent.
  Digest next_digest() {
    make_check_due();
    queue_digests(db);
    const auto mail = claim_mail(db, 1min);
    if (!mail) return {};
    auto digest = read_digest(db, mail->id);
    mark_mail_sent(db, mail->id);
    return digest;
  }

  void age_outbox(Duration by) {
    db.query("UPDATE depesche.outbox SET next_attempt_at = next_attempt_at - $1", by);
  }

  test::TestDatabase database;
  Connection db{database.url()};
};

TEST_F(Digests, D6CollectsForADayAndThenTellsEverythingOnce) {
  discard(2, 23h);
  EXPECT_EQ(next_digest().discards.size(), 0);
  discard(1, 25h);
  EXPECT_EQ(next_digest().discards.size(), 3);
  age_outbox(25h);
  EXPECT_EQ(next_digest().discards.size(), 0);
}

TEST_F(Digests, D6ComesAtMostOnceADay) {
  discard(1, 50h);
  EXPECT_EQ(next_digest().discards.size(), 1);
  discard(2, 25h);
  age_outbox(23h);
  EXPECT_EQ(next_digest().discards.size(), 0);
  age_outbox(2h);
  EXPECT_EQ(next_digest().discards.size(), 2);
}

TEST_F(Digests, D6DoesNotPileUpWhileMailCannotBeSent) {
  for (int day = 0; day < 3; ++day) {
    discard(1, 25h);
    make_check_due();
    queue_digests(db);
    age_outbox(25h);
  }
  EXPECT_EQ(next_digest().discards.size(), 1);
  EXPECT_EQ(next_digest().discards.size(), 0);
  age_outbox(25h);
  EXPECT_EQ(next_digest().discards.size(), 2);
}

TEST_F(Digests, D6CarriesOverWhatDoesNotFitOneMail) {
  discard(longest_digest + 7, 25h);
  const auto first = next_digest();
  EXPECT_EQ(first.discards.size(), longest_digest);
  EXPECT_EQ(first.more, 7);
  age_outbox(25h);
  EXPECT_EQ(next_digest().discards.size(), 7);
}

TEST_F(Digests, D7WorkersThatRaceClaimOneMailOnce) {
  discard(100, 25h);
  make_check_due();
  const auto race = [this] {
    Connection racer(database.url());
    queue_digests(racer);
    return claim_mail(racer, 1min).has_value() ? 1 : 0;
  };
  std::array<std::future<int>, 6> workers;
  for (auto& worker : workers) worker = std::async(std::launch::async, race);
  int claims = 0;
  for (auto& worker : workers) claims += worker.get();
  EXPECT_EQ(claims, 1);
}

TEST_F(Digests, D7AMailWhoseWorkerDiedIsClaimedAgain) {
  discard(1, 25h);
  make_check_due();
  queue_digests(db);
  ASSERT_TRUE(claim_mail(db, 1min));
  EXPECT_FALSE(claim_mail(db, 1min));
  age_outbox(61s);
  EXPECT_TRUE(claim_mail(db, 1min));
}

}  // namespace
}  // namespace depesche::storage
