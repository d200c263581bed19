#include "http/encoding.h"

#include <gtest/gtest.h>

#include "depesche/error.h"

namespace depesche::http {
namespace {

TEST(HttpEncoding, AFormSurvivesEncodingAndParsing) {
  const Fields fields{{"a b", "x&y=z+ü%"}, {"lines", " one\r\ntwo "}};
  EXPECT_EQ(parse_form(encode_form(fields)), fields);
  EXPECT_EQ(parse_form("a=1+2&&b&c="), (Fields{{"a", "1 2"}, {"b", ""}, {"c", ""}}));
}

TEST(HttpEncoding, NulAndBrokenUtf8AreRefused) {
  EXPECT_THROW(parse_form("a=%00"), Error);
  EXPECT_THROW(parse_form("a=%ff"), Error);
  EXPECT_THROW(match_path("/{id}", "/a%00"), Error);
}

TEST(HttpEncoding, APathMatchesSegmentBySegment) {
  EXPECT_EQ(match_path("/t/{id}/x", "/t/a%2Fb+c/x"), (Fields{{"id", "a/b+c"}}));
  EXPECT_EQ(match_path("/t/{id}/*", "/t/a/b/c"), (Fields{{"id", "a"}}));
  for (const char* path : {"", "/t", "/t//x", "/t/a", "/t/a/x/", "/t/a/b/x", "t/a/x"}) {
    EXPECT_EQ(match_path("/t/{id}/x", path), std::nullopt) << path;
  }
}

TEST(HttpEncoding, ACookieIsFoundByItsWholeName) {
  const Request request{.headers = {{"cookie", "xid=1; id=2; b=3"}}};
  EXPECT_EQ(find_cookie(request, "id"), "2");
  EXPECT_EQ(find_cookie(request, "i"), std::nullopt);
}

}  // namespace
}  // namespace depesche::http
