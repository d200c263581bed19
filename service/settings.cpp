#include "storage/settings.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/duration.h"
#include "core/fail.h"
#include "core/text.h"
#include "depesche/admin.h"
#include "service/checks.h"
#include "service/policies.h"
#include "service/session.h"
#include "transport/web_origin.h"

namespace depesche {
namespace {

Duration read_period(std::string_view key, std::string_view text) {
  const auto period = parse_duration(text);
  if (period < std::chrono::milliseconds(1)) {
    fail(ErrorCode::invalid, "{} must be at least 1ms, got {}", key, quote(text));
  }
  return period;
}

bool read_switch(std::string_view key, std::string_view text) {
  if (text != "on" && text != "off") {
    fail(ErrorCode::invalid, "{} must be on or off, got {}", key, quote(text));
  }
  return text == "on";
}

std::vector<std::string> read_environments(std::string_view key, std::string_view text) {
  std::vector<std::string> names;
  for (const auto& name : split(text)) {
    if (names.size() == 100) fail(ErrorCode::invalid, "there can be at most 100 {}", key);
    if (std::ranges::count(names, name) == 0) {
      names.push_back(service::checked_name("an environment's name", name));
    }
  }
  if (names.empty()) fail(ErrorCode::invalid, "{} must name at least one, such as production,sandbox", key);
  return names;
}

std::string read_product_name(std::string_view key, std::string_view text) {
  if (text.empty()) fail(ErrorCode::invalid, "{} must not be empty", key);
  return service::checked_line(key, text, 100);
}

std::string read_color(std::string_view key, std::string_view text) {
  auto color = lowercase(text);
  if (color.size() == 7 && color[0] == '#' &&
      color.find_first_not_of("0123456789abcdef", 1) == std::string::npos) {
    return color;
  }
  fail(ErrorCode::invalid, "{} must look like #2456d6, got {}", key, quote(text));
}

std::string read_link(std::string_view key, std::string_view text) {
  if (!text.empty() && (!web_origin(std::string(text)) || text.find_first_of("\"<>") != std::string::npos)) {
    fail(ErrorCode::invalid, "{} must look like https://example.org/settings, got {}", key, quote(text));
  }
  return service::checked_line(key, text, 2048);
}

std::string read_mail_address(std::string_view key, std::string_view text) {
  const bool two_parts = std::ranges::count(text, '@') == 1 && split(text, "@").size() == 2;
  if (!text.empty() && (!two_parts || text.find_first_of(" <>()[],;:\"\\") != std::string::npos)) {
    fail(ErrorCode::invalid, "{} must look like support@example.org, got {}", key, quote(text));
  }
  return service::checked_line(key, text, 254);
}

/// Calls `visit` with each setting's key, field, reader and description.
void for_each_setting(auto& settings, const auto& visit) {
  visit("retention", settings.retention, read_period,
        "How long a message is kept after its last delivery ended");
  visit("digest_interval", settings.digest_interval, read_period,
        "The least time between two digests to an owner");
  visit("environments", settings.environments, read_environments, "The environments of targets and messages");
  visit("default_policy", settings.default_policy, service::checked_name,
        "The policy of a new target that names none");
  visit("sending", settings.sending, read_switch, "off stops all sending, and uses up no attempt");
  visit("mail", settings.mail, read_switch, "off if you send the owners your own notices");
  visit("product_name", settings.product_name, read_product_name,
        "Your product's name, in mail and in the portal");
  visit("accent_color", settings.accent_color, read_color, "The portal's accent colour");
  visit("settings_url", settings.settings_url, read_link,
        "The page where owners manage webhooks, linked in mail");
  visit("support_email", settings.support_email, read_mail_address, "Where owners can ask for help");
}

std::string setting_text(Duration period) { return format_duration(period); }
std::string setting_text(bool on) { return on ? "on" : "off"; }
std::string setting_text(const std::vector<std::string>& names) {
  return fmt::to_string(fmt::join(names, ","));
}
std::string setting_text(const std::string& text) { return text; }

Setting assign_setting(storage::Settings& settings, const std::string& wanted, std::string_view value) {
  std::optional<Setting> assigned;
  std::vector<std::string> keys;
  for_each_setting(settings, [&](const char* key, auto& field, const auto& read, const char* description) {
    keys.emplace_back(key);
    if (key != wanted) return;
    field = read(key, trim(value));
    assigned = {key, setting_text(field), description};
  });
  if (!assigned) fail(ErrorCode::invalid, "unknown setting {}{}", quote(wanted), suggestion(wanted, keys));
  return *assigned;
}

}  // namespace

std::vector<Setting> Admin::list_settings() {
  const auto settings = storage::read_settings(session().db());
  std::vector<Setting> list;
  for_each_setting(settings, [&](const char* key, const auto& field, const auto&, const char* description) {
    list.push_back({key, setting_text(field), description});
  });
  return list;
}

Setting Admin::set_setting(const std::string& key, const std::string& value) {
  auto& session = this->session();
  session.require_operator("change settings");
  Setting assigned;
  storage::Announcement announcement;
  session.transact([&] {
    auto& db = session.db();
    auto settings = storage::lock_settings(db);
    assigned = assign_setting(settings, key, value);
    service::policy_named(db, settings.default_policy);
    if (const auto used = storage::environment_in_use_outside(db, settings.environments)) {
      fail(ErrorCode::conflict,
           "the environment {} still has targets; keep it in the list, or remove them first", quote(*used));
    }
    storage::write_settings(db, settings);
    // Workers read this switch along with each target.
    if (key == "sending") announcement = storage::announce_change(db, storage::all_target_ids(db));
    session.audit("setting.set", std::nullopt, key, assigned.value);
  });
  session.await(announcement);
  return assigned;
}

}  // namespace depesche
