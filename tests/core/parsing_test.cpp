#include <gmock/gmock.h>
#include <rapidcheck/gtest.h>

#include "core/bytes.h"
#include "core/duration.h"
#include "core/event_patterns.h"
#include "core/ids.h"
#include "core/policy.h"
#include "core/text.h"
#include "core/time.h"
#include "tests/support/error_matchers.h"

namespace depesche {
namespace {

using namespace std::chrono_literals;
using test::refuses_with;

TEST(Durations, AreReadAsPeopleTypeThem) {
  EXPECT_EQ(parse_duration("250ms"), 250ms);
  EXPECT_EQ(parse_duration(" 5 m "), 5min);
  EXPECT_EQ(parse_duration("1.5s"), 1500ms);
  EXPECT_EQ(parse_duration("1d2h30m"), 26h + 30min);
}

TEST(Durations, MalformedOnesAreRefused) {
  for (const char* text : {"", "5", "s", "-5s", "5x", "1.2.3s", "5sec", "1e3s", "5s 3"}) {
    EXPECT_THAT([&] { parse_duration(text); }, refuses_with("a number and ms, s, m, h or d")) << text;
  }
  EXPECT_THAT([] { parse_duration("99999999999999999999999d"); }, refuses_with("at most 100 years"));
}

RC_GTEST_PROP(Durations, ComeBackFromTheirText, (std::uint32_t count)) {
  const auto duration = *rc::gen::element<Duration>(1us, 1ms, 500ms) * std::int64_t{count};
  RC_ASSERT(parse_duration(format_duration(duration)) == duration);
}

TEST(Times, AreRfc3339ADateOrAgo) {
  const Time noon = std::chrono::sys_days(2030y / 1 / 31) + 12h;
  EXPECT_EQ(parse_time("2030-01-31T12:00:00Z", {}), noon);
  EXPECT_EQ(parse_time("2030-01-31T13:00:00.000001+01:00", {}), noon + 1us);
  EXPECT_EQ(parse_time("2030-01-31 12:00:00.123456000z", {}), noon + 123456us);
  EXPECT_EQ(parse_time("2030-01-31", {}), noon - 12h);
  EXPECT_EQ(parse_time("2h", noon), noon - 2h);
  EXPECT_EQ(format_time(noon + 1us), "2030-01-31T12:00:00.000001Z");
}

TEST(Times, AmbiguousOrImpossibleOnesAreRefused) {
  for (const char* text : {"2030-01-31T12:00:00", "2030-02-30", "01/02/2030", "30-01-31", "yesterday", ""}) {
    EXPECT_THAT([&] { parse_time(text, {}); }, refuses_with("RFC 3339")) << text;
  }
}

RC_GTEST_PROP(Base64, ComesBackWithOrWithoutPadding, (const std::vector<char>& data)) {
  const std::string bytes(data.begin(), data.end());
  const auto text = to_base64(bytes);
  RC_ASSERT(from_base64(text) == bytes);
  RC_ASSERT(from_base64(text.substr(0, text.find('='))) == bytes);
}

TEST(MessageIds, P4CarryTheirTimeAndSortByIt) {
  const Time time(1'900'000'000'123'456us);
  EXPECT_EQ(MessageId::parse(MessageId::first_at(time).text()).published_at(), time);
  EXPECT_LT(MessageId::first_at(time).text(), MessageId::first_at(time + 1us).text());
  EXPECT_LT(MessageId::first_at(time), MessageId::first_at(time + 128us));
  EXPECT_THAT([] { MessageId::parse("msg_nope"); }, refuses_with("unknown message"));
}

TEST(EventPatterns, P6AreATypeAGroupOrAll) {
  EXPECT_THAT(checked_event_patterns({" tender.* ", "a.b", "a.b"}), testing::ElementsAre("tender.*", "a.b"));
  EXPECT_THAT(checked_event_patterns({}), testing::ElementsAre("*"));
  for (const char* pattern : {"", "tender*", "*.published", ".*", "a b", "50%"}) {
    EXPECT_THAT([&] { checked_event_patterns({pattern}); }, refuses_with("an event pattern is")) << pattern;
  }
}

TEST(Policies, ThatCannotWorkAreRefused) {
  const auto with = [](const char* setting) { return [=] { make_policy("standard", {setting}); }; };
  EXPECT_THAT(with("retry_delays=5s,0s"), refuses_with("retry_delays must be from 1ms"));
  EXPECT_THAT(with("deadline=10s"), refuses_with("timeout (15s) must not be longer than deadline (10s)"));
  EXPECT_THAT(with("jitter=nan"), refuses_with("jitter must be from 0 to 1"));
  EXPECT_THAT(with("concurrency=0"), refuses_with("concurrency must be from 1"));
  EXPECT_THAT(with("timout=1s"), refuses_with("did you mean \"timeout\"?"));
  EXPECT_THAT(with("signature=rsa"), refuses_with("unknown value \"rsa\""));
}

TEST(Text, StaysTextInATerminal) {
  EXPECT_EQ(printable("Grüße\x1b[2J\n\xC2\x9B"), "Grüße\\u001b[2J\\n\\u009b");
  EXPECT_EQ(valid_utf8(std::string("a\0\xFF\xC3", 4)), "a\uFFFD\uFFFD\uFFFD");
}

}  // namespace
}  // namespace depesche
