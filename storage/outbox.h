#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "storage/connection.h"

namespace depesche::storage {

/// Who a mail is for, and in whose name it is written.
struct Letterhead {
  std::string tenant;
  /// The tenant's id if it has no name.
  std::string tenant_name;
  std::string owner_email;
  std::string language;
  std::string product_name;
  std::string accent_color;
  std::string settings_url;
  std::string support_email;
  Duration retention{};
};

struct QueuedMail {
  std::int64_t id = 0;
  bool is_digest = false;
  Time created_at{};
  /// This one included.
  std::int32_t attempts = 0;
  Letterhead letterhead;
};

struct Disabling {
  std::string target;
  std::string host;
  /// It answered 410, rather than failing for too long.
  bool gone = false;
  std::string last_failure;
  Duration failing_for{};
};

/// Takes the mail that is longest due. No other worker gets it for `lease`, or until one of the calls below.
std::optional<QueuedMail> claim_mail(Connection& connection, Duration lease);

/// Empty if the mail is gone, as when its tenant was erased.
std::optional<Disabling> read_disabling(Connection& connection, std::int64_t mail_id);

void mark_mail_sent(Connection& connection, std::int64_t mail_id);
void mark_mail_refused(Connection& connection, std::int64_t mail_id, const std::string& error);
void postpone_mail(Connection& connection, std::int64_t mail_id, Duration delay, const std::string& error);

}  // namespace depesche::storage
