#include "scheduler/retry.h"

#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include <algorithm>

namespace depesche {
namespace {

using namespace std::chrono_literals;

Duration any_duration(Duration least, Duration most) {
  // Every order of magnitude is as likely, so that small and large values meet.
  const auto span = (most - least).count() >> *rc::gen::resize(100, rc::gen::inRange(0, 24));
  return least + Duration(*rc::gen::resize(100, rc::gen::inRange<std::int64_t>(0, span + 1)));
}

double any_fraction() { return *rc::gen::resize(100, rc::gen::inRange(0, 1001)) / 1000.0; }

Policy any_policy() {
  auto policy = make_policy(*rc::gen::element("standard", "ryh"));
  if (*rc::gen::arbitrary<bool>()) return policy;
  policy.retry_delays.resize(*rc::gen::inRange(0, 15));
  for (auto& delay : policy.retry_delays) delay = any_duration(1ms, 48h);
  policy.jitter = any_fraction();
  policy.deadline = any_duration(1ms, 200h);
  policy.timeout = any_duration(1ms, std::min<Duration>(policy.deadline, 1h));
  return policy;
}

struct Step {
  Time started_at;
  Failure failure;
  std::variant<Retry, Discard> next;
};

/// A delivery that never succeeds, under random answers, jitter and downtime of the workers.
std::vector<Step> any_history(const Policy& policy) {
  std::vector<Step> history;
  std::optional<Time> deadline;
  for (Time now(any_duration(0s, 24h * 365));;) {
    const auto allowed = time_allowed(policy, deadline, now);
    if (!allowed) return history;
    deadline = deadline.value_or(now + policy.deadline);
    Failure failure{static_cast<int>(history.size()) + 1, now + any_duration(0s, *allowed), *deadline};
    if (*rc::gen::arbitrary<bool>()) {
      failure.retry_after = any_duration(0s, std::chrono::years(100) / *rc::gen::element(1, 10'000));
    }
    history.push_back({now, failure, after_failure(policy, failure, any_fraction())});
    const auto* retry = std::get_if<Retry>(&history.back().next);
    if (retry == nullptr) return history;
    now = retry->at + (*rc::gen::inRange(0, 4) == 3 ? any_duration(0s, 100h) : 0s);
  }
}

RC_GTEST_PROP(Retries, T1WaitIsTheDelayPlusJitterUnlessItIsTheLast, ()) {
  const auto policy = any_policy();
  const auto history = any_history(policy);
  RC_ASSERT(history.size() <= policy.retry_delays.size() + 1);
  for (std::size_t i = 0; i < history.size(); ++i) {
    const auto& [started_at, failure, next] = history[i];
    if (!std::holds_alternative<Retry>(next)) continue;
    const auto wait = std::get<Retry>(next).at - failure.ended_at;
    const auto delay = policy.retry_delays.at(i);
    const auto longest = std::chrono::ceil<Duration>(delay * (1 + policy.jitter));
    RC_ASSERT(wait <= std::max(longest, failure.retry_after.value_or(0s)));
    if (wait >= delay) continue;
    RC_ASSERT(history.size() <= i + 2);
    RC_ASSERT(std::get<Retry>(next).at >= failure.deadline - policy.timeout - 10s);
  }
}

RC_GTEST_PROP(Retries, T1DiscardsOnlyWithNoAttemptOrNoTimeLeft, ()) {
  const auto policy = any_policy();
  const auto last = any_history(policy).back();
  if (!std::holds_alternative<Discard>(last.next)) return;
  const auto earliest = last.failure.ended_at + last.failure.retry_after.value_or(0s);
  RC_ASSERT(last.failure.attempt > std::ssize(policy.retry_delays) ||
            earliest + policy.timeout + 10s >= last.failure.deadline);
}

RC_GTEST_PROP(Retries, T2RetryAfterNeverShortensTheWait, ()) {
  const auto policy = any_policy();
  for (const auto& step : any_history(policy)) {
    const auto random = any_fraction();
    auto plain = step.failure;
    plain.retry_after.reset();
    const auto asked = after_failure(policy, step.failure, random);
    if (!std::holds_alternative<Retry>(asked)) continue;
    RC_ASSERT(std::get<Retry>(asked).at >= std::get<Retry>(after_failure(policy, plain, random)).at);
    RC_ASSERT(std::get<Retry>(asked).at >= step.failure.ended_at + step.failure.retry_after.value_or(0s));
  }
}

RC_GTEST_PROP(Retries, T3NothingRunsOrIsPlannedPastTheDeadline, ()) {
  const auto policy = any_policy();
  const auto history = any_history(policy);
  const auto deadline = history.front().started_at + policy.deadline;
  for (const auto& step : history) {
    RC_ASSERT(step.failure.ended_at <= deadline);
    if (const auto* retry = std::get_if<Retry>(&step.next)) RC_ASSERT(retry->at + policy.timeout <= deadline);
  }
}

RC_GTEST_PROP(Retries, T4AFirstAttemptIsAllowedAtAnyAge, ()) {
  const auto policy = any_policy();
  RC_ASSERT(time_allowed(policy, std::nullopt, Time(any_duration(0s, std::chrono::years(100)))) ==
            policy.timeout);
}

TEST(Retries, T3RetryAfterPastTheDeadlineDiscardsNow) {
  const Failure failure{.deadline = Time(90h), .retry_after = 90h};
  EXPECT_EQ(std::get<Discard>(after_failure(make_policy("standard"), failure, 0)), Discard::retry_after);
}

TEST(Retries, T5TheTenthAttemptComesAfter75Hours35Minutes5Seconds) {
  const auto starts = timetable(make_policy("standard"), 0);
  EXPECT_EQ(starts.size(), 10);
  EXPECT_EQ(starts.back(), 75h + 35min + 5s);
}

TEST(Retries, T5JitterAddsAtMost144MinutesBeforeTheTenth) {
  const auto starts = timetable(make_policy("standard"), 1);
  EXPECT_EQ(starts.at(9) - starts.at(8), 24h + 144min);
}

TEST(Retries, T5AnHourOfOutageEndsWithTheFifthAttemptOrTheThird) {
  const auto starts = timetable(make_policy("standard"), 0);
  const auto from_its_start = std::ranges::lower_bound(starts, 1h);
  EXPECT_EQ(from_its_start - starts.begin() + 1, 5);
  EXPECT_EQ(*from_its_start, 2h + 35min + 5s);
  const auto from_its_end = std::ranges::lower_bound(starts, 3min);
  EXPECT_EQ(from_its_end - starts.begin() + 1, 3);
  EXPECT_EQ(*from_its_end, 5min + 5s);
}

TEST(Retries, RyhMakesSixAttempts) {
  EXPECT_THAT(timetable(make_policy("ryh"), 0), testing::ElementsAre(0s, 5s, 25s, 105s, 425s, 1705s));
}

}  // namespace
}  // namespace depesche
