#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/fail.h"
#include "core/text.h"
#include "portal/pages.h"

namespace depesche::portal {
namespace {

std::vector<std::string> entered_list(const Visit& visit, const char* name, const char* separators) {
  return split(visit.field(name).value_or(""), separators);
}

std::optional<int> entered_rate_limit(const Visit& visit) {
  const auto text = visit.field("rate_limit");
  if (!text) {
    return std::nullopt;
  }
  const auto limit = parse_number<int>(*text);
  if (!limit) {
    fail(ErrorCode::invalid, "rate limit must be a whole number, got {}", quote(*text));
  }
  return limit;
}

bool entered_more_options(const Visit& visit) {
  return visit.field("headers") || visit.field("rate_limit") || visit.field("ordered") ||
         visit.field("secret");
}

Json new_target_view(const Visit& visit) {
  return {{"title", visit.texts.say("add_target")},  {"submit", visit.texts.say("add_target")},
          {"back", visit.home + "/targets"},         {"is_new", true},
          {"expanded", entered_more_options(visit)}, {"environment_choice", visit.environment_choice()}};
}

Json edit_target_view(const Visit& visit, const Target& target) {
  return {{"title", visit.texts.say("edit_target")},
          {"submit", visit.texts.say("save")},
          {"back", visit.target_path(target.id)},
          {"expanded", entered_more_options(visit) || !target.header_names.empty() || target.rate_limit ||
                           target.ordered},
          {"header_list", fmt::to_string(fmt::join(target.header_names, ", "))},
          {"form",
           {{"url", target.url},
            {"description", target.description},
            {"events", fmt::to_string(fmt::join(target.events, ", "))},
            {"rate_limit", target.rate_limit ? std::to_string(*target.rate_limit) : ""},
            {"ordered", target.ordered}}}};
}

}  // namespace

http::Response new_target_form(const Visit& visit) {
  return visit.page("target_form", new_target_view(visit));
}

http::Response add_target(const Visit& visit) {
  try {
    const AddedTarget added =
        visit.admin.add_target({.tenant = visit.tenant,
                                .url = visit.field("url").value_or(""),
                                .events = entered_list(visit, "events", ", "),
                                .environment = visit.field("environment"),
                                .headers = entered_list(visit, "headers", "\n"),
                                .secret = visit.field("secret"),
                                .rate_limit = entered_rate_limit(visit),
                                .ordered = visit.field("ordered").has_value(),
                                .description = visit.field("description").value_or("")});
    return secret_page(visit, "target_added", added.target, added.secret);
  } catch (const Error& error) {
    return visit.refused("target_form", new_target_view(visit), error);
  }
}

http::Response edit_target_form(const Visit& visit) {
  return visit.page("target_form", edit_target_view(visit, visit.target()));
}

http::Response update_target(const Visit& visit) {
  const Target target = visit.target();
  try {
    TargetUpdate update{.url = visit.field("url").value_or(""),
                        .events = entered_list(visit, "events", ", "),
                        .rate_limit = entered_rate_limit(visit).value_or(0),
                        .ordered = visit.field("ordered").has_value(),
                        .description = visit.field("description").value_or("")};
    if (visit.field("headers") || visit.field("clear_headers")) {
      update.headers = entered_list(visit, "headers", "\n");
    }
    visit.admin.update_target(target.id, update);
    return see_other(visit.target_path(target.id), "saved");
  } catch (const Error& error) {
    return visit.refused("target_form", edit_target_view(visit, target), error);
  }
}

}  // namespace depesche::portal
