#include "mail/send.h"

#include <algorithm>

#include "core/log.h"
#include "mail/compose.h"

namespace depesche::mail {
namespace {

using namespace std::chrono_literals;

/// Empty if the mail has left the outbox since it was claimed.
std::optional<Mail> read_mail(storage::Connection& connection, const storage::QueuedMail& queued) {
  if (queued.is_digest) {
    const auto digest = storage::read_digest(connection, queued.id);
    if (!digest.discards.empty()) return digest_mail(queued, digest);
  } else if (const auto disabling = storage::read_disabling(connection, queued.id)) {
    return disabling_notice(queued, *disabling);
  }
  return std::nullopt;
}

Duration delay_after(std::int32_t attempts) {
  return std::min<Duration>(1s * (1 << std::min(attempts - 1, 10)), 10min);
}

}  // namespace

void send_due_mail(storage::Connection& connection, const SmtpClient& smtp, const LogCallback& sink,
                   const std::stop_token& stop) {
  while (!stop.stop_requested()) {
    const auto queued = storage::claim_mail(connection, SmtpClient::timeout + 30s);
    const auto mail = queued ? read_mail(connection, *queued) : std::nullopt;
    if (!mail) return;

    const auto [kind, error] = smtp.send(*mail, stop);
    const auto& tenant = queued->letterhead.tenant;
    if (kind == MailOutcome::taken) {
      storage::mark_mail_sent(connection, queued->id);
    } else if (kind == MailOutcome::refused) {
      storage::mark_mail_refused(connection, queued->id, error);
      log(sink, LogLevel::error, "mail to the owner of {} was refused for good: {}", tenant, error);
    } else if (stop.stop_requested()) {
      storage::postpone_mail(connection, queued->id, 0s, "the worker stopped while sending");
    } else {
      storage::postpone_mail(connection, queued->id, delay_after(queued->attempts), error);
      if (queued->attempts == 1) {
        log(sink, LogLevel::warning, "mail to the owner of {} will be retried: {}", tenant, error);
      }
      if (kind == MailOutcome::failed) return;
    }
  }
}

}  // namespace depesche::mail
