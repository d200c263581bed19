#include "scheduler/health.h"

#include <gtest/gtest.h>

namespace depesche {
namespace {

using namespace std::chrono_literals;

class TargetHealth : public testing::Test {
 protected:
  Disable answer(int status, Duration after = 1s, std::optional<Duration> retry_after = std::nullopt) {
    now += after;
    return note_attempt(health, policy, {now - 1ms, now, status, retry_after});
  }
  void succeed(int times) {
    for (int i = 0; i < times; ++i) answer(204);
  }

  Policy policy = make_policy("standard");
  Health health;
  Time now{24h};
};

TEST_F(TargetHealth, C2OnlyOverloadThrottles) {
  for (const int status : {0, 302, 400, 401, 429, 500, 502, 503, 504}) {
    health = {};
    answer(status);
    EXPECT_EQ(health.throttled, status == 429 || status == 502 || status == 504) << status;
  }
}

TEST_F(TargetHealth, C2TenSuccessesInARowRecover) {
  answer(502);
  succeed(9);
  answer(404);
  succeed(9);
  EXPECT_TRUE(health.throttled);
  succeed(1);
  EXPECT_FALSE(health.throttled);
}

TEST_F(TargetHealth, C2RequestsFromBeforeTheDropDoNotCount) {
  answer(502);
  for (int i = 0; i < 20; ++i) note_attempt(health, policy, {now - 1s, now + 1s, 204});
  EXPECT_TRUE(health.throttled);
  EXPECT_EQ(health.successes_in_a_row, 0);
}

TEST_F(TargetHealth, C3RetryAfterHoldsFor15MinutesAtMost) {
  answer(500, 1s, 1min);
  EXPECT_FALSE(health.held_until);
  answer(503, 1s, 1min);
  EXPECT_EQ(health.held_until, now + 1min);
  answer(429, 1s, 2h);
  EXPECT_EQ(health.held_until, now + 15min);
  answer(429, 1s, 5s);
  EXPECT_EQ(health.held_until, now + 15min - 1s);
}

TEST_F(TargetHealth, D1FiveDaysOfFailuresDisable) {
  for (int hour = 0; hour < 120; ++hour) ASSERT_EQ(answer(500, 1h), Disable::no) << hour;
  EXPECT_EQ(answer(500, 1h), Disable::failing);
}

TEST_F(TargetHealth, D1Row17AQuietSpellCountsForAQuarter) {
  answer(500);
  EXPECT_EQ(answer(500, 24h * 7), Disable::no);
  EXPECT_EQ(health.failing_for, 30h);
}

TEST_F(TargetHealth, D1ASuccessClearsTheFailingTime) {
  for (int day = 0; day < 5; ++day) answer(500, 24h);
  succeed(1);
  EXPECT_EQ(answer(500, 24h), Disable::no);
  EXPECT_EQ(health.failing_for, 0s);
}

TEST_F(TargetHealth, D2GoneDisablesAtOnce) { EXPECT_EQ(answer(410), Disable::gone); }

}  // namespace
}  // namespace depesche
