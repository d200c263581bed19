#include "storage/outbox.h"

namespace depesche::storage {

std::optional<QueuedMail> claim_mail(Connection& connection, Duration lease) {
  const auto claimed = connection.prepared(R"(
    UPDATE depesche.outbox o SET attempts = attempts + 1, next_attempt_at = now() + $1
    FROM depesche.tenants n, depesche.settings s
    WHERE n.id = o.tenant_id AND s.mail AND o.id = (
      SELECT id FROM depesche.outbox due WHERE state = 'waiting' AND next_attempt_at <= now()
        AND EXISTS (SELECT FROM depesche.tenants WHERE id = due.tenant_id AND owner_email IS NOT NULL)
      ORDER BY next_attempt_at LIMIT 1 FOR UPDATE SKIP LOCKED)
    RETURNING o.id, o.kind = 'digest', o.created_at, o.attempts, n.public_id, coalesce(nullif(n.name, ''), n.public_id),
              n.owner_email, n.language, s.product_name, s.accent_color, s.settings_url, s.support_email, s.retention)",
                                           lease);
  if (claimed.empty()) return std::nullopt;
  QueuedMail mail;
  auto& head = mail.letterhead;
  claimed[0].into(mail.id, mail.is_digest, mail.created_at, mail.attempts, head.tenant, head.tenant_name,
                  head.owner_email, head.language, head.product_name, head.accent_color, head.settings_url,
                  head.support_email, head.retention);
  return mail;
}

std::optional<Disabling> read_disabling(Connection& connection, std::int64_t mail_id) {
  const auto found = connection.query(R"(
    SELECT target, host, cause = 'gone', coalesce(last_failure, ''), make_interval(secs => failing_seconds)
    FROM depesche.outbox,
         jsonb_to_record(details) AS d (target text, host text, cause text, last_failure text, failing_seconds float)
    WHERE id = $1 AND state = 'waiting')",
                                      mail_id);
  if (found.empty()) return std::nullopt;
  Disabling disabling;
  found[0].into(disabling.target, disabling.host, disabling.gone, disabling.last_failure,
                disabling.failing_for);
  return disabling;
}

// Once a mail is done with, next_attempt_at says since when.
void mark_mail_sent(Connection& connection, std::int64_t mail_id) {
  connection.query(R"(
    UPDATE depesche.outbox SET state = 'sent', next_attempt_at = now(), last_error = NULL, details = '{}'
    WHERE id = $1)",
                   mail_id);
}

void mark_mail_refused(Connection& connection, std::int64_t mail_id, const std::string& error) {
  connection.query(R"(
    UPDATE depesche.outbox SET state = 'refused', next_attempt_at = now(), last_error = $2
    WHERE id = $1 AND state = 'waiting')",
                   mail_id, error);
}

void postpone_mail(Connection& connection, std::int64_t mail_id, Duration delay, const std::string& error) {
  connection.query(R"(
    UPDATE depesche.outbox SET next_attempt_at = now() + $2, last_error = $3
    WHERE id = $1 AND state = 'waiting')",
                   mail_id, delay, error);
}

}  // namespace depesche::storage
