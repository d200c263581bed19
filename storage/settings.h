#pragma once

#include <optional>
#include <string>
#include <vector>

#include "storage/connection.h"

namespace depesche::storage {

/// What all processes must agree on.
struct Settings {
  Duration retention{};
  Duration digest_interval{};
  std::vector<std::string> environments;
  std::string default_policy;
  bool sending = true;
  bool mail = true;
  std::string product_name;
  std::string accent_color;
  std::string settings_url;
  std::string support_email;
  std::optional<std::string> key_fingerprint;
};

Settings read_settings(Connection& db);
/// Reads them and keeps others from changing them until the transaction ends.
Settings share_settings(Connection& db);
/// Reads them for a `write_settings` in the same transaction.
Settings lock_settings(Connection& db);
void write_settings(Connection& db, const Settings& settings);

/// Makes this the key that secrets are sealed with, unless there is one already.
void adopt_first_key(Connection& db, const std::string& fingerprint);

/// `wanted`, or the only environment there is. Throws if that is unknown or ambiguous.
std::string chosen_environment(Connection& db, const std::optional<std::string>& wanted);

Time database_time(Connection& db);

}  // namespace depesche::storage
