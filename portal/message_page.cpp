#include <map>

#include "portal/pages.h"
#include "portal/wording.h"

namespace depesche::portal {
namespace {

std::map<std::string, Target> targets_by_id(Admin& admin) {
  std::map<std::string, Target> targets;
  for (std::optional<std::string> cursor = ""; cursor;) {
    Page<Target> page = admin.list_targets({}, {.limit = PageRequest::max_limit, .cursor = *cursor});
    for (const Target& target : page.data) {
      targets[target.id] = target;
    }
    cursor = page.next_cursor;
  }
  return targets;
}

/// What happens next with a delivery that has not arrived. `target` is null once it is removed.
std::string outlook(const Texts& texts, const Delivery& delivery, const Target* target) {
  if (delivery.state == DeliveryState::pending && target != nullptr && target->state == TargetState::paused) {
    return texts.say("outlook_paused");
  }
  if (delivery.state == DeliveryState::pending && delivery.next_attempt_at) {
    return texts.say("next_attempt", {texts.time(*delivery.next_attempt_at)});
  }
  const std::string key = "outlook_" + delivery.cause.value_or(std::string(to_string(delivery.state)));
  return texts.has(key) ? texts.say(key) : "";
}

Json delivery_view(const Visit& visit, const Delivery& delivery, const Target* target) {
  Json view = describe_state(visit.texts, delivery.state);
  view["outlook"] = outlook(visit.texts, delivery, target);
  if (target == nullptr) {
    view["address"] = visit.texts.say("removed_target");
  } else if (visit.owner) {
    view.update({{"address", target->url},
                 {"href", visit.target_path(target->id)},
                 {"target", target->id},
                 {"can_replay",
                  target->state != TargetState::disabled && delivery.state != DeliveryState::cancelled}});
  } else {
    view["address"] = target->host;
  }
  for (const Attempt& attempt : delivery.attempts) {
    view["attempts"].push_back(describe_attempt(visit.texts, attempt));
    // Error pages often echo the URL, of which a viewer may see only the host.
    if (visit.owner) {
      view["attempts"].back()["response"] = attempt.response.value_or(attempt.error.value_or(""));
    }
  }
  return view;
}

}  // namespace

http::Response show_message(const Visit& visit) {
  const Message message = visit.admin.show_message(visit.placeholder("message").value());
  Json view{{"title", message.type},
            {"id", message.id},
            {"published", visit.texts.time(message.created_at)},
            {"environment", message.environment},
            {"body", message.body.value_or("")}};
  const auto targets = targets_by_id(visit.admin);
  for (const Delivery& delivery : message.deliveries) {
    const auto found = targets.find(delivery.target);
    view["deliveries"].push_back(
        delivery_view(visit, delivery, found == targets.end() ? nullptr : &found->second));
  }
  return visit.page("message", view);
}

}  // namespace depesche::portal
