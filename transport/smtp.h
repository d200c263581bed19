#pragma once

#include <chrono>
#include <optional>
#include <stop_token>
#include <string>

#include "depesche/options.h"
#include "transport/smtp_message.h"
#include "transport/trust_store.h"

namespace depesche {

struct MailOutcome {
  enum Kind {
    taken,
    /// The server will never take this mail.
    refused,
    /// It may take it later.
    deferred,
    /// It takes no mail at present: it is down, or does not accept our TLS, login or sender.
    failed,
  };
  Kind kind = taken;
  /// In plain words, with the server's answer if it gave one.
  std::string error;
};

/// Hands mail to the server of `Options::smtp_url`: smtps://, or smtp:// with STARTTLS, which only a
/// server on loopback may do without. A login goes in the URL.
class SmtpClient {
 public:
  /// No conversation takes longer.
  static constexpr std::chrono::seconds timeout{90};

  /// Throws `misconfigured` if `smtp_url` or `mail_from` is missing or malformed. Does not connect.
  explicit SmtpClient(const Options& options);

  /// Gives up within about a second of a stop.
  [[nodiscard]] MailOutcome send(const Mail& mail, const std::stop_token& stop = {}) const;

  /// Connects and logs in, but sends no mail. Throws `unavailable` with the cause.
  void check() const;

  [[nodiscard]] bool requires_tls() const { return trust_store_.has_value(); }

 private:
  void connect_to_server(void* easy) const;

  std::string url_;
  Mailbox from_;
  std::optional<TrustStore> trust_store_;
};

}  // namespace depesche
