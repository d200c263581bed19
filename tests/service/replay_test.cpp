#include <future>

#include "core/time.h"
#include "tests/service/fixture.h"

namespace depesche::test {
namespace {

using namespace std::chrono_literals;
using enum ErrorCode;

class Replaying : public Library {
 protected:
  Replaying() {
    deliver(delivered);
    discard(discarded);
    await_retry(retrying);
  }
  Time published_at(const std::string& id) { return admin.show_message(id).created_at; }

  std::string target = add_target();
  std::string delivered = publish({.type = "bid.won"});
  std::string discarded = publish();
  std::string retrying = publish();
};

TEST_F(Replaying, Y2MissedTakesDeadLettersAndHurriesRetries) {
  const auto deadline = [&] { return db.query("SELECT max(deadline) FROM depesche.queue").value<Time>(); };
  const auto before = deadline();
  const auto result = admin.replay({.target = target, .missed = true});
  EXPECT_EQ(result.queued, 1);
  EXPECT_EQ(result.made_due, 1);
  EXPECT_EQ(states(delivered) + "," + states(discarded), "delivered,pending");
  EXPECT_LE(admin.show_message(retrying).deliveries.at(0).next_attempt_at, system_time() + 1min);
  EXPECT_EQ(deadline(), before);
}

TEST_F(Replaying, Y3AReplayStartsAFreshScheduleBehindLiveMessagesAndKeepsTheLog) {
  EXPECT_EQ(admin.replay({.tenant = "acme", .all = true}).queued, 2);
  EXPECT_EQ(
      count("queue WHERE lane = 2 AND is_replay AND attempts = 0 AND deadline IS NULL AND body_size = 2"), 2);
  EXPECT_THAT(admin.show_message(delivered).deliveries.at(0).attempts, SizeIs(1));
  deliver(discarded);
  EXPECT_EQ(states(discarded), "delivered");
}

TEST_F(Replaying, Y2NarrowsByMessageTypeAndTime) {
  const auto found = [&](ReplayRequest request) {
    request.target = target;
    request.dry_run = true;
    const auto result = admin.replay(request);
    return std::pair<int, int>(result.queued, result.made_due);
  };
  const auto before = dump();
  EXPECT_EQ(found({.all = true}), std::pair(2, 1));
  EXPECT_EQ(found({.message = delivered}), std::pair(1, 0));
  EXPECT_EQ(found({.message = retrying}), std::pair(0, 1));
  EXPECT_EQ(found({.all = true, .types = {"bid.*"}}), std::pair(1, 0));
  EXPECT_EQ(found({.missed = true, .types = {"bid.*"}}), std::pair(0, 0));
  EXPECT_EQ(found({.missed = true, .types = {"bid.won", "tender.published"}}), std::pair(1, 1));
  EXPECT_EQ(found({.all = true, .since = published_at(discarded)}), std::pair(1, 1));
  EXPECT_EQ(found({.missed = true, .until = published_at(retrying)}), std::pair(1, 0));
  EXPECT_EQ(found({.all = true, .since = system_time() - 168h}), std::pair(2, 1));
  EXPECT_TRUE(dump() == before) << "a dry run changed something";
}

TEST_F(Replaying, Y2ReachesOnlyTheTargetsThatWereMeant) {
  const auto late = add_target();
  admin.create_tenant({.id = "other", .owner_email = "owner@other.example"});
  add_target({.tenant = "other"});
  const auto foreign = publish({.tenant = "other"});
  const auto shared = publish();
  discard(foreign);
  discard(shared);
  EXPECT_EQ(admin.replay({.target = late, .all = true}).queued, 1);
  EXPECT_EQ(states(shared), "discarded,pending");
  EXPECT_EQ(admin.replay({.tenant = "acme", .missed = true}).queued, 2);
  EXPECT_EQ(states(foreign), "discarded");
  EXPECT_EQ(admin.replay({.all_targets = true, .missed = true}).queued, 1);
  EXPECT_TRUE(
      refuses(not_found, "not published to", [&] { admin.replay({.target = late, .message = delivered}); }));
}

TEST_F(Replaying, Y4Row21TwoLargeReplaysAtOnceQueueEachDeliveryOnceAndShowProgress) {
  publish_many(9000);
  disable(target);
  admin.resume_target(target);
  auto other = std::async(std::launch::async,
                          [&] { return Admin(options).replay({.target = target, .missed = true}); });
  std::vector<double> shares;
  const auto ours =
      admin.replay({.target = target, .all = true}, [&](auto, double done) { shares.push_back(done); });
  EXPECT_EQ(ours.queued + other.get().queued, 9003);
  EXPECT_EQ(count("queue"), 9003);
  EXPECT_EQ(count("dead_letters"), 0);
  ASSERT_GT(shares.size(), 2);
  EXPECT_TRUE(std::ranges::is_sorted(shares));
  EXPECT_EQ(shares.back(), 1);
}

TEST_F(Replaying, Y4ADisabledTargetOrARangePastTheRetentionIsNamed) {
  const auto now = system_time();
  EXPECT_TRUE(refuses(invalid, "retention of 7d",
                      [&] { admin.replay({.target = target, .all = true, .since = now - 200h}); }));
  EXPECT_TRUE(refuses(invalid, "retention of 7d",
                      [&] { admin.replay({.target = target, .all = true, .until = now - 200h}); }));
  EXPECT_TRUE(refuses(invalid, "before", [&] {
    admin.replay({.target = target, .all = true, .since = now, .until = now - 1h});
  }));
  EXPECT_TRUE(refuses(invalid, "exactly one", [&] { admin.replay({.all = true}); }));
  EXPECT_TRUE(refuses(invalid, "exactly one",
                      [&] { admin.replay({.target = target, .missed = true, .all = true}); }));
  disable(target);
  EXPECT_TRUE(refuses(conflict, "disabled", [&] { admin.replay({.target = target, .missed = true}); }));
  const auto result = admin.replay({.tenant = "acme", .all = true});
  EXPECT_EQ(result.queued, 0);
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("disabled")));
}

TEST_F(Replaying, Y1PassesOverASegmentThatIsAboutToBeDropped) {
  db.execute("UPDATE depesche.segments SET state = 'expired'");
  EXPECT_EQ(admin.replay({.target = target, .all = true}).queued, 0);
}

}  // namespace
}  // namespace depesche::test
