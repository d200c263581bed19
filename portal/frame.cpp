#include "portal/frame.h"

#include <algorithm>

#include "core/text.h"

namespace depesche::portal {
namespace {

std::string setting_or(const std::vector<Setting>& settings, std::string_view key, const char* otherwise) {
  const auto found = std::ranges::find(settings, key, &Setting::key);
  return found == settings.end() ? otherwise : found->value;
}

Json section(const Visit& visit, const char* path, const char* text) {
  const std::string href = visit.home + path;
  return {{"href", href}, {"label", visit.texts.say(text)}, {"current", visit.path.starts_with(href)}};
}

}  // namespace

Json branding(const std::vector<Setting>& settings) {
  return {{"product", setting_or(settings, "product_name", "Depesche")},
          {"accent", setting_or(settings, "accent_color", "#2456d6").substr(1)},
          {"support", setting_or(settings, "support_email", "")}};
}

std::vector<std::string> environments_in(const std::vector<Setting>& settings) {
  return split(setting_or(settings, "environments", ""));
}

Json signed_in_frame(const Visit& visit, const Tenant& tenant) {
  Json sections = Json::array();
  if (visit.owner) {
    sections.push_back(section(visit, "/targets", "targets"));
  }
  sections.push_back(section(visit, "/messages", "messages"));
  sections.push_back(section(visit, "/dead-letters", "dead_letters"));
  const std::string notice = "done_" + visit.field("done").value_or("");
  return {{"home", visit.home},
          {"start", start_page(visit.home, visit.owner)},
          {"action", visit.path},
          {"csrf", visit.session.form_token},
          {"owner", visit.owner},
          {"tenant_name", tenant.name.empty() ? tenant.id : tenant.name},
          {"sections", sections},
          {"several_environments", visit.environments.size() > 1},
          {"notice", visit.texts.has(notice) ? visit.texts.say(notice) : ""}};
}

std::string start_page(const std::string& home, bool owner) {
  return home + (owner ? "/targets" : "/messages");
}

}  // namespace depesche::portal
