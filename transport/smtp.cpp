#include "transport/smtp.h"

#include <curl/curl.h>

#include <array>
#include <boost/algorithm/string/replace.hpp>

#include "core/fail.h"
#include "core/handle.h"
#include "core/text.h"
#include "transport/address_guard.h"

namespace depesche {
namespace {

using CurlStrings = Handle<curl_slist, curl_slist_free_all>;
using Mime = Handle<curl_mime, curl_mime_free>;

CurlStrings curl_strings(const std::vector<std::string>& strings) {
  CurlStrings list;
  for (const auto& text : strings) list.reset(curl_slist_append(list.release(), text.c_str()));
  return list;
}

/// No error repeats the URL, which may hold a password.
std::string smtp_host(const std::string& url) {
  const Handle<CURLU, curl_url_cleanup> parsed(curl_url());
  char* host = nullptr;
  if (!(url.starts_with("smtp://") || url.starts_with("smtps://")) ||
      curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK ||
      curl_url_get(parsed.get(), CURLUPART_HOST, &host, 0) != CURLUE_OK) {
    fail(ErrorCode::misconfigured,
         "--smtp-url must look like smtp://user:password@host:587 or smtps://host, with an @ in the login "
         "written as %40");
  }
  return lowercase(Handle<char, curl_free>(host).get());
}

bool is_loopback_host(const std::string& host) {
  const auto address = IpAddress::parse(host);
  return host == "localhost" || host == "[::1]" ||
         (address && Network::parse("127.0.0.0/8").contains(*address));
}

curl_mimepart* add_part(const Mime& mime, const std::string& type, const std::string& content,
                        const char* encoding) {
  curl_mimepart* part = curl_mime_addpart(mime.get());
  curl_mime_data(part, content.data(), content.size());
  curl_mime_type(part, (type + "; charset=utf-8").c_str());
  curl_mime_encoder(part, encoding);
  return part;
}

/// Mail's lines end in CRLF. The encoder would write a bare line feed as =0A.
std::string with_crlf(const std::string& text) {
  return boost::algorithm::replace_all_copy(text, "\n", "\r\n");
}

Mime mime_of(CURL* easy, const Mail& mail) {
  Mime forms(curl_mime_init(easy));
  add_part(forms, "text/plain", with_crlf(mail.text), "quoted-printable");
  add_part(forms, "text/html", with_crlf(mail.html), "quoted-printable");

  Mime whole(curl_mime_init(easy));
  curl_mimepart* body = curl_mime_addpart(whole.get());
  curl_mime_subparts(body, forms.release());
  curl_mime_type(body, "multipart/alternative");
  if (const auto& file = mail.attachment) {
    curl_mime_filename(add_part(whole, file->content_type, file->content, "base64"), file->filename.c_str());
  }
  return whole;
}

/// One connection to the server. libcurl's result does not say which command failed, so this listens in.
class SmtpConversation {
 public:
  explicit SmtpConversation(std::stop_token stop) : stop_(std::move(stop)) {
    curl_easy_setopt(easy(), CURLOPT_ERRORBUFFER, error_.data());
    curl_easy_setopt(easy(), CURLOPT_VERBOSE, 1L);
    curl_easy_setopt(easy(), CURLOPT_DEBUGFUNCTION, listen);
    curl_easy_setopt(easy(), CURLOPT_DEBUGDATA, this);
    curl_easy_setopt(easy(), CURLOPT_NOPROGRESS, 0L);
    curl_easy_setopt(easy(), CURLOPT_XFERINFOFUNCTION, is_stopped);
    curl_easy_setopt(easy(), CURLOPT_XFERINFODATA, this);
  }

  [[nodiscard]] CURL* easy() const { return easy_.get(); }

  MailOutcome run() {
    const auto result = curl_easy_perform(easy());
    if (result == CURLE_OK) return {};
    if (objection_.empty()) {
      const std::string_view detail = error_.data();
      return {MailOutcome::failed, printable(detail.empty() ? curl_easy_strerror(result) : detail)};
    }
    // 421 and 530 are about the server and our login, whichever command they answer.
    const bool about_mail =
        named_recipient_ && !objection_.starts_with("421") && !objection_.starts_with("530");
    const auto kind = objection_.starts_with('5') ? MailOutcome::refused : MailOutcome::deferred;
    return {about_mail ? kind : MailOutcome::failed, "the server answered " + objection_};
  }

 private:
  static int listen(CURL* /*easy*/, curl_infotype type, char* data, std::size_t size, void* context) {
    auto& self = *static_cast<SmtpConversation*>(context);
    const std::string_view line(data, size);
    if (type == CURLINFO_HEADER_OUT && !line.starts_with("QUIT")) {
      self.named_recipient_ |= line.starts_with("RCPT");
      self.objection_.clear();
    } else if (type == CURLINFO_HEADER_IN && self.objection_.empty() && line.find_first_of("45") == 0) {
      self.objection_ = printable(trim(line).substr(0, 300));
    }
    return 0;
  }

  static int is_stopped(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
    return static_cast<SmtpConversation*>(context)->stop_.stop_requested() ? 1 : 0;
  }

  std::stop_token stop_;
  std::array<char, CURL_ERROR_SIZE> error_{};
  std::string objection_;
  bool named_recipient_ = false;
  Handle<CURL, curl_easy_cleanup> easy_{curl_easy_init()};
};

}  // namespace

SmtpClient::SmtpClient(const Options& options) : url_(trim(options.smtp_url)) {
  if (!is_loopback_host(smtp_host(url_)) || url_.starts_with("smtps:")) trust_store_.emplace(options.ca_file);
  const auto from = Mailbox::parse(options.mail_from);
  if (!from) {
    fail(ErrorCode::misconfigured, "--smtp-url needs --mail-from, such as webhooks@example.org; got {}",
         quote(options.mail_from));
  }
  from_ = *from;
}

void SmtpClient::connect_to_server(void* easy) const {
  curl_easy_setopt(easy, CURLOPT_URL, url_.c_str());
  curl_easy_setopt(easy, CURLOPT_PROTOCOLS_STR, "smtp,smtps");
  curl_easy_setopt(easy, CURLOPT_PROXY, "");
  curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
  curl_easy_setopt(easy, CURLOPT_FORBID_REUSE, 1L);
  curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, 10L);
  curl_easy_setopt(easy, CURLOPT_TIMEOUT, static_cast<long>(timeout.count()));
  if (trust_store_) {
    curl_easy_setopt(easy, CURLOPT_USE_SSL, static_cast<long>(CURLUSESSL_ALL));
    trust_store_->apply_to(easy);
  } else {
    // On loopback plain text would do. Some relays insist on STARTTLS all the same, with a self-made
    // certificate.
    curl_easy_setopt(easy, CURLOPT_USE_SSL, static_cast<long>(CURLUSESSL_TRY));
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYPEER, 0L);
    curl_easy_setopt(easy, CURLOPT_SSL_VERIFYHOST, 0L);
  }
}

MailOutcome SmtpClient::send(const Mail& mail, const std::stop_token& stop) const {
  if (!is_mail_address(mail.to)) return {MailOutcome::refused, quote(mail.to) + " is no mail address"};
  const auto recipients = curl_strings({mail.to});
  const auto headers = curl_strings(mail_headers(mail, from_));
  SmtpConversation conversation(stop);
  const auto mime = mime_of(conversation.easy(), mail);
  connect_to_server(conversation.easy());
  curl_easy_setopt(conversation.easy(), CURLOPT_MAIL_FROM, from_.address.c_str());
  curl_easy_setopt(conversation.easy(), CURLOPT_MAIL_RCPT, recipients.get());
  curl_easy_setopt(conversation.easy(), CURLOPT_HTTPHEADER, headers.get());
  curl_easy_setopt(conversation.easy(), CURLOPT_MIMEPOST, mime.get());
  return conversation.run();
}

void SmtpClient::check() const {
  SmtpConversation conversation({});
  connect_to_server(conversation.easy());
  curl_easy_setopt(conversation.easy(), CURLOPT_TIMEOUT, 10L);
  curl_easy_setopt(conversation.easy(), CURLOPT_CUSTOMREQUEST, "NOOP");
  curl_easy_setopt(conversation.easy(), CURLOPT_NOBODY, 1L);
  if (const auto outcome = conversation.run(); outcome.kind != MailOutcome::taken) {
    fail(ErrorCode::unavailable, "cannot use the SMTP server: {}", outcome.error);
  }
}

}  // namespace depesche
