#include "mail/compose.h"

#include <gmock/gmock.h>

#include "depesche/error.h"
#include "transport/smtp.h"

namespace depesche::mail {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

storage::QueuedMail queued_in(const std::string& language) {
  return {
      .created_at = std::chrono::sys_days(2030y / 3 / 9) + 14h + 5min,
      .letterhead = {.tenant_name = "Acme", .language = language, .product_name = "Shop", .retention = 168h}};
}

storage::Digest digest_of(std::size_t count, const std::string& event_type = "tender.published") {
  return {.discards = std::vector<storage::DigestEntry>(
              count, {"msg_1", event_type, "tgt_1", "localhost", "attempts", "then"})};
}

TEST(Wording, D3GivesTimesAndDurationsInTheTenantsLanguage) {
  const storage::Disabling failing{.last_failure = "503", .failing_for = 121h};
  EXPECT_THAT(disabling_notice(queued_in("en"), failing).text,
              AllOf(HasSubstr("on 2030-03-09 at 14:05 UTC"), HasSubstr("failing for 5 days"),
                    HasSubstr("for 7 days")));
  EXPECT_THAT(
      disabling_notice(queued_in("de"), failing).text,
      AllOf(HasSubstr("am 09.03.2030 um 14:05 Uhr"), HasSubstr("5 Tage lang"), HasSubstr("7 Tage lang")));
}

TEST(Wording, D6TellsOneFromSeveral) {
  EXPECT_EQ(digest_mail(queued_in("en"), digest_of(1)).subject,
            "Shop: 1 webhook message could not be delivered");
  EXPECT_EQ(digest_mail(queued_in("en"), digest_of(2)).subject,
            "Shop: 2 webhook messages could not be delivered");
  EXPECT_EQ(digest_mail(queued_in("de"), digest_of(1)).subject,
            "Shop: 1 Webhook-Nachricht konnte nicht zugestellt werden");
  EXPECT_EQ(digest_mail(queued_in("de"), digest_of(2)).subject,
            "Shop: 2 Webhook-Nachrichten konnten nicht zugestellt werden");
}

TEST(Wording, LeavesOutWhatIsNotSet) {
  const auto mail = digest_mail(queued_in("en"), digest_of(1));
  EXPECT_THAT(mail.text, Not(HasSubstr("write to")));
  EXPECT_THAT(mail.text, Not(HasSubstr("\n\n\n")));
  EXPECT_THAT(disabling_notice(queued_in("en"), {.gone = true}).text, Not(HasSubstr("\n\n\n")));
  EXPECT_THAT(mail.html, Not(HasSubstr("<a ")));
}

TEST(Attachment, D6TakesOverWhenTheListIsLong) {
  EXPECT_FALSE(digest_mail(queued_in("en"), digest_of(longest_inline_list)).attachment);
  const auto mail = digest_mail(queued_in("en"), digest_of(longest_inline_list + 1, "-2/3"));
  EXPECT_THAT(mail.text, Not(HasSubstr("msg_1")));
  EXPECT_THAT(mail.attachment.value().content,
              HasSubstr("\r\nmsg_1,'-2/3,tgt_1,localhost,attempts,then\r\n"));
}

TEST(Smtp, D7NeedsTlsExceptOnLoopback) {
  const auto requires_tls = [](const char* url) {
    return SmtpClient({.smtp_url = url, .mail_from = "a@example.org"}).requires_tls();
  };
  for (const auto* url : {"smtp://localhost", "smtp://127.0.0.1:25", "smtp://127.8.9.1", "smtp://[::1]:25"}) {
    EXPECT_FALSE(requires_tls(url)) << url;
  }
  for (const auto* url : {"smtp://mail.example.org", "smtp://10.0.0.1", "smtp://127.0.0.1.example.org",
                          "smtp://localhost:x@mail.example.org", "smtps://localhost"}) {
    EXPECT_TRUE(requires_tls(url)) << url;
  }
}

TEST(Smtp, RefusesBadSettingsWithoutRepeatingThePassword) {
  const auto refused = [](const char* url, const char* from, const char* flag) {
    EXPECT_THAT(([&] { SmtpClient({.smtp_url = url, .mail_from = from}); }),
                testing::ThrowsMessage<Error>(AllOf(HasSubstr(flag), Not(HasSubstr("hunter2")))));
  };
  refused("https://user:hunter2@localhost", "a@example.org", "--smtp-url must");
  refused("smtp://user:hunter2@localhost:99999", "a@example.org", "--smtp-url must");
  refused("smtp://localhost", "", "--mail-from");
  refused("smtp://localhost", "a@example.org\r\nBcc: b", "--mail-from");
}

}  // namespace
}  // namespace depesche::mail
