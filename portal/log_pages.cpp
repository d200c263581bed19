#include <algorithm>
#include <array>
#include <map>

#include "core/time.h"
#include "http/encoding.h"
#include "portal/pages.h"
#include "portal/wording.h"

namespace depesche::portal {
namespace {

constexpr std::array filter_names{"state", "type", "target", "environment", "since", "until"};
constexpr int most_targets_to_choose_from = 100;

const std::vector<DeliveryState>& dead_letter_states() {
  static const std::vector states{DeliveryState::discarded, DeliveryState::missed};
  return states;
}

/// Browsers send a time without a zone, and mostly without seconds.
std::optional<Time> entered_time(const Visit& visit, const char* name) {
  const auto text = visit.field(name);
  if (!text) {
    return std::nullopt;
  }
  return parse_time(*text + (std::ranges::count(*text, ':') == 1 ? ":00Z" : "Z"), system_time());
}

MessageFilter entered_filter(const Visit& visit, const std::vector<DeliveryState>& default_states) {
  const auto states = visit.field("state");
  return {.target = visit.field("target"),
          .states = states ? parse_delivery_states(*states) : default_states,
          .type = visit.field("type"),
          .environment = visit.field("environment"),
          .since = entered_time(visit, "since"),
          .until = entered_time(visit, "until")};
}

std::string filter_query(const Visit& visit, const std::string& cursor) {
  http::Fields query;
  for (const char* name : filter_names) {
    query.emplace_back(name, visit.field(name).value_or(""));
  }
  query.emplace_back("cursor", cursor);
  return http::encode_form(query);
}

Json filter_form(const Visit& visit, const std::vector<DeliveryState>& offered_states) {
  http::Fields states;
  for (const DeliveryState state : offered_states) {
    states.emplace_back(to_string(state), describe_state(visit.texts, state).at("label"));
  }
  http::Fields targets;
  for (const Target& target : visit.admin.list_targets({}, {.limit = most_targets_to_choose_from}).data) {
    targets.emplace_back(target.id, visit.owner ? target.url : target.host);
  }
  const auto chosen = visit.field("target");
  if (chosen && !http::find_field(targets, *chosen)) {
    targets.emplace_back(*chosen, *chosen);
  }
  return {{"form", visit.entered()},
          {"filtered", !filter_query(visit, "").empty()},
          {"state_choice", choice(states, visit.field("state"))},
          {"target_choice", targets.size() > 1 ? choice(targets, chosen) : Json()},
          {"environment_choice", visit.environment_choice()}};
}

bool is_asked_for(const Delivery& delivery, const MessageFilter& filter) {
  return filter.target.value_or(delivery.target) == delivery.target &&
         (filter.states.empty() || std::ranges::count(filter.states, delivery.state) > 0);
}

Json log_row(const Visit& visit, const Message& message, const MessageFilter& filter) {
  std::map<DeliveryState, int> counts;
  for (const Delivery& delivery : message.deliveries) {
    if (is_asked_for(delivery, filter)) ++counts[delivery.state];
  }
  Json badges = Json::array();
  for (const auto& [state, count] : counts) {
    badges.push_back(describe_state(visit.texts, state));
    badges.back()["count"] = count > 1 ? visit.texts.number(count) : "";
  }
  if (message.deliveries.empty()) {
    badges.push_back({{"label", visit.texts.say("no_target")}, {"tone", "neutral"}});
  }
  return {{"id", message.id},
          {"href", visit.home + "/messages/" + message.id},
          {"type", message.type},
          {"environment", message.environment},
          {"published", visit.texts.time(message.created_at)},
          {"badges", badges}};
}

void say_why_empty(const Visit& visit, Json& view, const std::string& key) {
  view["empty_title"] = visit.texts.say(key);
  view["empty_help"] = visit.texts.say(key + "_help");
}

http::Response log_page(const Visit& visit, Json view, const std::string& name,
                        const std::vector<DeliveryState>& default_states) {
  say_why_empty(visit, view, view.at("filtered") == true ? "no_match" : "no_" + name);
  try {
    const std::string cursor = visit.field("cursor").value_or("");
    const MessageFilter filter = entered_filter(visit, default_states);
    const Page<Message> page = visit.admin.list_messages(filter, {.cursor = cursor});
    view["any"] = !page.data.empty();
    for (const Message& message : page.data) {
      view["messages"].push_back(log_row(visit, message, filter));
    }
    if (page.next_cursor) {
      view["next"] = visit.path + "?" + filter_query(visit, *page.next_cursor);
      say_why_empty(visit, view, "no_match_yet");
    }
    if (!cursor.empty()) {
      view["newest"] = visit.path + "?" + filter_query(visit, "");
    }
    return visit.page("messages", view);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::not_found) {
      return visit.page("messages", view, 404);
    }
    return visit.refused("messages", view, error);
  }
}

http::Response search_by_id(const Visit& visit, Json view, const std::string& id) {
  try {
    return see_other(visit.home + "/messages/" + visit.admin.show_message(id).id);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::not_found && error.code() != ErrorCode::invalid) {
      throw;
    }
    view["filtered"] = true;
    say_why_empty(visit, view, "no_match");
    return visit.page("messages", view, 404);
  }
}

}  // namespace

http::Response list_messages(const Visit& visit) {
  Json view = filter_form(visit, {DeliveryState::pending, DeliveryState::delivered, DeliveryState::discarded,
                                  DeliveryState::missed, DeliveryState::cancelled});
  view.update({{"title", visit.texts.say("messages")}, {"intro", visit.texts.say("messages_intro")}});
  const auto id = visit.field("id");
  return id ? search_by_id(visit, view, *id) : log_page(visit, view, "messages", {});
}

http::Response list_dead_letters(const Visit& visit) {
  Json view = filter_form(visit, dead_letter_states());
  view.update({
      {"title", visit.texts.say("dead_letters")},
      {"intro", visit.texts.say("dead_letters_intro")},
      {"dead_letters", true},
  });
  // The button sends more than a filtered list shows.
  if (visit.owner && view.at("filtered") == false) view["replay"] = visit.home + "/replay?which=missed";
  return log_page(visit, view, "dead_letters", dead_letter_states());
}

}  // namespace depesche::portal
