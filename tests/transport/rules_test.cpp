#include <gmock/gmock.h>

#include "tests/support/error_matchers.h"
#include "transport/address_guard.h"
#include "transport/response_excerpt.h"
#include "transport/retry_after.h"
#include "transport/target_url.h"

// Pure functions only: nothing here opens a socket or looks up a name.
namespace depesche {
namespace {

using namespace std::chrono_literals;
using test::refuses_with;

bool permitted(const char* address, const char* allowed = "") {
  const auto parsed = IpAddress::parse(address);
  EXPECT_TRUE(parsed) << address;
  return parsed && AddressGuard(allowed).permits(*parsed);
}

TEST(Guard, R4RefusesWhatIsNotPublic) {
  for (const char* address : {"0.0.0.0",
                              "10.1.2.3",
                              "100.64.0.0",
                              "100.127.255.255",
                              "127.9.9.9",
                              "169.254.1.1",
                              "172.16.0.0",
                              "172.31.255.255",
                              "192.168.1.1",
                              "198.18.0.1",
                              "224.0.0.1",
                              "255.255.255.255",
                              "::",
                              "::1",
                              "fc00::1",
                              "fd12::1",
                              "fe80::1",
                              "fec0::1",
                              "ff02::1",
                              "::ffff:10.0.0.1",
                              "::10.0.0.1",
                              "64:ff9b::7f00:1",
                              "2002:7f00:1::",
                              "2001::1",
                              "2001:db8::1"}) {
    EXPECT_FALSE(permitted(address)) << address;
  }
}

TEST(Guard, R4PermitsTheirNeighbours) {
  for (const char* address :
       {"9.255.255.255", "11.0.0.0", "100.63.255.255", "100.128.0.0", "172.15.255.255", "172.32.0.0",
        "223.255.255.255", "::ffff:11.0.0.0", "64:ff9b::b00:0", "2a00::1"}) {
    EXPECT_TRUE(permitted(address)) << address;
  }
}

TEST(Guard, R4AllowsExactlyTheOperatorsNetworks) {
  EXPECT_TRUE(permitted("10.0.1.255", "fd00::/8, 10.0.0.0/23"));
  EXPECT_TRUE(permitted("::ffff:10.0.0.1", "10.0.0.1"));
  EXPECT_FALSE(permitted("10.0.2.0", "10.0.0.0/23"));
  EXPECT_FALSE(permitted("10.0.0.1", "::/0"));
  for (const char* network : {"10.0.0.0/33", "10.0.0/8", "::/129", "10.0.0.0/", "10.0.0.0/-1", "intranet"}) {
    EXPECT_THAT([&] { return AddressGuard(network); }, refuses_with("CIDR")) << network;
  }
}

TEST(TargetUrls, R5Row11AreStoredInOneSpelling) {
  const AddressGuard guard("::1");
  EXPECT_EQ(checked_target_url(" HTTPS://Example.ORG/Hook?a=B#top\n", guard), "https://example.org/Hook?a=B");
  EXPECT_EQ(checked_target_url("https://bücher.example/ü", guard), "https://xn--bcher-kva.example/%C3%BC");
  EXPECT_EQ(checked_target_url("https://[::1]:8443", guard), "https://[::1]:8443/");
}

TEST(TargetUrls, R5Rows10And11AreRefusedWithTheCause) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"http://example.org", "must use https"},
      {"example.org/hook", "must use https"},
      {"https:///hook", "no host"},
      {"https://user:word@example.org", "credentials"},
      {"https://example.org/a b", "space"},
      {"https://example.org:99999", "port"},
      {"https://example.org:0", "port"},
      {"https://2130706433", "blocked address"},
      {"https://0177.0.0.1", "blocked address"},
      {"https://0x7f.1", "blocked address"},
      {"https://[::ffff:7f00:1]", "blocked address"},
      {"https://１２７.０.０.１", "blocked address"}};
  for (const auto& refused : cases) {
    EXPECT_THAT([&] { checked_target_url(refused.first, AddressGuard("")); }, refuses_with(refused.second))
        << refused.first;
  }
}

TEST(TargetHeaders, R5CannotBreakLinesOrReplaceOurs) {
  EXPECT_THAT(checked_headers({" X-Key :  abc "}), testing::ElementsAre("X-Key: abc"));
  EXPECT_THAT([] { checked_headers({"X-Key: a\r\nHost: b"}); }, refuses_with("line break"));
  EXPECT_THAT([] { checked_headers({"Webhook-Signature: x"}); }, refuses_with("cannot be replaced"));
  EXPECT_THAT([] { checked_headers({"X Key: x"}); }, refuses_with("Name: value"));
}

TEST(RetryAfter, T2Row7IsSecondsOrADate) {
  const Time now = std::chrono::sys_days(2030y / 1 / 31) + 12h;
  for (const char* value : {"120", " 120 ", "Thu, 31 Jan 2030 12:02:00 GMT",
                            "Thursday, 31-Jan-30 12:02:00 GMT", "Thu Jan 31 12:02:00 2030"}) {
    EXPECT_EQ(parse_retry_after(value, now), 2min) << value;
  }
  for (const char* value : {"", "-5", "soon", "1.5", "Wed, 30 Jan 2030 12:00:00 GMT", "1 Jan 2040"}) {
    EXPECT_EQ(parse_retry_after(value, now), std::nullopt) << value;
  }
  EXPECT_EQ(parse_retry_after(std::string(25, '9'), now), std::chrono::years(100));
}

TEST(ResponseExcerpts, R3AreValidTextOfAtMostOneKibibyte) {
  EXPECT_EQ(response_excerpt(std::string(5000, 'x'), {}).size(), 1024);
  EXPECT_EQ(response_excerpt(std::string(1023, 'x') + "ü", {}), std::string(1023, 'x'));
  EXPECT_EQ(response_excerpt(std::string(2000, '\xFF'), {}).size(), 1023);
}

TEST(ResponseExcerpts, R5HideEchoedHeaderValues) {
  const std::vector<std::string> headers{"Authorization: Bearer s3cr/et+"};
  EXPECT_EQ(response_excerpt(R"(bad s3cr/et+, s3cr\/et+ or s3cr%2Fet%2B)", headers),
            "bad ********, ********* or ************");
  EXPECT_THAT(response_excerpt(std::string(1020, 'x') + "s3cr/et+", headers), testing::EndsWith("x****"));
}

}  // namespace
}  // namespace depesche
