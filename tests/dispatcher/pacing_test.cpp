#include <gtest/gtest.h>

#include "dispatcher/database_clock.h"
#include "dispatcher/lanes.h"
#include "dispatcher/polling.h"

namespace depesche::dispatcher {
namespace {

using namespace std::chrono_literals;
using storage::Lane;

storage::LaneRead read_of(Lane lane, std::initializer_list<std::int64_t> positions) {
  storage::LaneRead read{.lane = lane, .exhausted = true};
  for (const auto position : positions) {
    read.deliveries.push_back({.lane = lane, .position = position, .body_size = 10});
    read.cursor = position + 1;
  }
  return read;
}

TEST(TargetLanes, C6ALowerLaneWaitsWhileAHigherMayHaveRows) {
  std::int64_t bytes = 0;
  Lanes lanes(bytes);
  lanes.append(read_of(Lane::replays, {1}));
  lanes.append(read_of(Lane::new_messages, {2}));
  EXPECT_FALSE(lanes.can_take());
  lanes.append(read_of(Lane::due_retries, {3}));
  for (const int position : {3, 2, 1}) EXPECT_EQ(lanes.take().position, position);
  EXPECT_EQ(lanes.first_with_work(), std::nullopt);
  EXPECT_EQ(bytes, 0);
}

TEST(TargetLanes, Row27ALateCommitIsReadBeforeWhatFollowsIt) {
  std::int64_t bytes = 0;
  Lanes lanes(bytes);
  lanes.clear();
  lanes.append(read_of(Lane::new_messages, {1, 3, 4}));
  lanes.read_again_from(Lane::new_messages, 2);
  EXPECT_EQ(lanes[Lane::new_messages].cursor, 2);
  EXPECT_EQ(bytes, 10);
  EXPECT_EQ(lanes.take().position, 1);
  EXPECT_FALSE(lanes.can_take());
}

TEST(Looking, Row34OnlyABusyWorkerSuspendsNotificationsAndPolls) {
  const Instant start(1h);
  Polling polling;
  polling.looking();
  polling.looked(start, start, 0, {});
  EXPECT_EQ(polling.next_look(), start + 250ms);
  polling.notified(1, start);
  EXPECT_EQ(polling.next_look(), start);
  EXPECT_FALSE(polling.should_suspend_notifications(start));
  polling.notified(100, start);
  EXPECT_TRUE(polling.should_suspend_notifications(start));
  polling.looking();
  polling.looked(start, start, 1, start + Polling::suspension);
  EXPECT_FALSE(polling.should_suspend_notifications(start));
  EXPECT_LE(polling.next_look(), start + 2ms);
}

TEST(Looking, BatchesGrowOnlyPastAThousandMessagesASecond) {
  const auto spacing_at = [](int per_millisecond) {
    Polling polling;
    Instant now(1h);
    for (; now < Instant(1h + 1s); now += 1ms) {
      polling.looking();
      polling.looked(now, now, per_millisecond, now + 1s);
    }
    return polling.next_look() - (now - 1ms);
  };
  EXPECT_EQ(spacing_at(1), 1ms);
  EXPECT_GT(spacing_at(5), 9ms);
}

TEST(Clock, ASlowAnswerDoesNotMoveIt) {
  DatabaseClock clock;
  clock.adjust(Time(100h), Instant(1h), Instant(1h));
  clock.adjust(Time(101h), Instant(2h), Instant(2h + 5s));
  EXPECT_EQ(clock.time_at(Instant(3h)), Time(102h));
  clock.adjust(Time(50h), Instant(3h), Instant(3h));
  EXPECT_EQ(clock.instant_at(Time(51h)), Instant(4h));
}

}  // namespace
}  // namespace depesche::dispatcher
