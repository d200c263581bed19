#include "storage/settings.h"

#include <fmt/format.h>

namespace depesche::storage {
namespace {

constexpr std::string_view setting_columns =
    "retention, digest_interval, environments, default_policy, sending, mail, product_name, accent_color, "
    "settings_url, support_email, key_fingerprint";

Settings select_settings(Connection& db, std::string_view locking) {
  Settings s;
  db.query(fmt::format("SELECT {} FROM depesche.settings {}", setting_columns, locking))[0].into(
      s.retention, s.digest_interval, s.environments, s.default_policy, s.sending, s.mail, s.product_name,
      s.accent_color, s.settings_url, s.support_email, s.key_fingerprint);
  return s;
}

}  // namespace

Settings read_settings(Connection& db) { return select_settings(db, ""); }
Settings share_settings(Connection& db) { return select_settings(db, "FOR SHARE"); }
Settings lock_settings(Connection& db) { return select_settings(db, "FOR UPDATE"); }

void write_settings(Connection& db, const Settings& s) {
  db.query(fmt::format("UPDATE depesche.settings SET ({}) = ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11)",
                       setting_columns),
           s.retention, s.digest_interval, s.environments, s.default_policy, s.sending, s.mail,
           s.product_name, s.accent_color, s.settings_url, s.support_email, s.key_fingerprint);
}

void adopt_first_key(Connection& db, const std::string& fingerprint) {
  db.query("UPDATE depesche.settings SET key_fingerprint = $1 WHERE key_fingerprint IS NULL", fingerprint);
}

std::string chosen_environment(Connection& db, const std::optional<std::string>& wanted) {
  return db.query("SELECT depesche.chosen_environment($1, environments) FROM depesche.settings", wanted)
      .value<std::string>();
}

Time database_time(Connection& db) { return db.query("SELECT clock_timestamp()").value<Time>(); }

}  // namespace depesche::storage
