#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <numeric>

#include "scheduler/fair_queue.h"
#include "scheduler/rate_limit.h"
#include "scheduler/share.h"

namespace depesche {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

std::vector<TargetId> drain(FairQueue& queue, double load) {
  std::vector<TargetId> order;
  while (const auto next = queue.pop(load)) order.push_back(*next);
  return order;
}

TEST(Fairness, C5TenantsTakeTurnsHoweverManyTargetsTheyHave) {
  FairQueue queue;
  for (const TargetId target : {10, 11, 12, 20, 21}) queue.push(Standing::quick, target / 10, target);
  EXPECT_THAT(drain(queue, 0), ElementsAre(10, 20, 11, 21, 12));
}

TEST(Fairness, C5CapacityIsKeptFromSlowTargets) {
  FairQueue queue;
  queue.push(Standing::slow, 1, 1);
  queue.push(Standing::untried, 1, 2);
  queue.push(Standing::quick, 1, 3);
  EXPECT_FALSE(queue.has_next(1.0));
  EXPECT_THAT(drain(queue, 0.95), ElementsAre(3));
  EXPECT_THAT(drain(queue, 0.85), ElementsAre(2));
  EXPECT_THAT(drain(queue, 0.5), ElementsAre(1));
}

TEST(Fairness, C5ATargetWaitsOnceUnderItsLatestStanding) {
  FairQueue queue;
  for (const auto standing : {Standing::slow, Standing::quick, Standing::quick}) queue.push(standing, 1, 1);
  EXPECT_THAT(drain(queue, 0.99), ElementsAre(1));
  EXPECT_FALSE(queue.has_next(0));
}

TEST(Fairness, C5QuickTargetsDoNotStarveTheOthers) {
  FairQueue queue;
  for (const TargetId target : {1, 2, 3}) queue.push(Standing::quick, 1, target);
  queue.push(Standing::slow, 1, 9);
  EXPECT_THAT(drain(queue, 0), ElementsAre(1, 9, 2, 3));
}

RC_GTEST_PROP(RateLimits, C4NoSecondHasMoreStartsThanTheLimit, ()) {
  const auto per_second = *rc::gen::inRange(1, 500);
  RateLimit limit;
  std::vector<Instant> starts;
  for (Instant now(1h); std::ssize(starts) < 3 * std::int64_t{per_second};) {
    now = std::max(now, limit.next_start()) +
          *rc::gen::weightedElement<Duration>({{50, 0us}, {5, 900us}, {1, 700ms}});
    limit.note_start(now, per_second);
    starts.push_back(now);
  }
  for (std::size_t i = per_second; i < starts.size(); ++i) RC_ASSERT(starts[i] - starts[i - per_second] > 1s);
}

RC_GTEST_PROP(Shares, W1EveryTargetHasExactlyOneWorker, (std::uint32_t point)) {
  std::vector<WorkerId> workers(*rc::gen::inRange(1, 200));
  std::iota(workers.begin(), workers.end(), 1);
  for (const std::int64_t tried : {point, 0U, UINT32_MAX}) {
    RC_ASSERT(std::ranges::count_if(
                  workers, [&](WorkerId id) { return Share::of(id, workers).contains(tried); }) == 1);
    RC_ASSERT(!Share::of(-1, workers).contains(tried));
  }
}

}  // namespace
}  // namespace depesche
