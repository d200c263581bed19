#include "portal/pages.h"

namespace depesche::portal {
namespace {

constexpr std::int64_t always_counted = 3000;

/// For the path's target, or without one for all of the tenant's.
ReplayRequest requested_replay(const Visit& visit) {
  const bool all = visit.field("which") == "all";
  const auto target = visit.placeholder("target");
  return {.target = target,
          .tenant = target ? std::nullopt : std::optional(visit.tenant),
          .missed = !all,
          .all = all};
}

std::string page_before_replay(const Visit& visit, const ReplayRequest& request) {
  return request.target ? visit.target_path(*request.target) : visit.home + "/dead-letters";
}

struct Count {
  std::int64_t deliveries = 0;
  bool exact = true;
};

/// Counting millions takes many seconds, so unless asked for the exact number this stops early.
Count count_replay(const Visit& visit, ReplayRequest request) {
  const auto stop_at = std::chrono::steady_clock::now() + std::chrono::milliseconds(30);
  const auto stop_if_late = [&](std::int64_t so_far, double done) {
    if (so_far >= always_counted && done < 1 && std::chrono::steady_clock::now() > stop_at &&
        !visit.field("exact")) {
      throw Count{.deliveries = so_far, .exact = false};
    }
  };
  request.dry_run = true;
  try {
    const ReplayResult result = visit.admin.replay(request, stop_if_late);
    return {.deliveries = result.queued + result.made_due};
  } catch (const Count& partial) {
    return partial;
  }
}

}  // namespace

http::Response confirm_replay(const Visit& visit) {
  const Texts& texts = visit.texts;
  const ReplayRequest request = requested_replay(visit);
  const std::string which = request.all ? "all" : "missed";
  const std::string action = visit.path + "?which=" + which;
  Json view{{"title", texts.say("replay_" + which)}, {"action", action}};
  if (request.target) {
    const Target target = visit.target();
    view["subject"] = target.url;
    if (target.state == TargetState::disabled) {
      view["explanation"] = texts.say("replay_needs_resume");
    }
  }
  view["back"] = page_before_replay(visit, request);
  if (!view.contains("explanation")) {
    const auto [count, exact] = count_replay(visit, request);
    view["explanation"] = texts.say(count > 0 ? "replay_" + which + "_help" : "replay_nothing");
    if (count > 0) {
      view["count"] =
          exact ? texts.counted("replay_count", count) : texts.say("replay_at_least", {texts.number(count)});
      view["count_exactly"] = exact ? "" : action + "&exact=true";
      view["submit"] = texts.say("replay_confirm");
    }
    if (!request.target &&
        !visit.admin.list_targets({.state = TargetState::disabled}, {.limit = 1}).data.empty()) {
      view["warning"] = texts.say("replay_skips_disabled");
    }
  }
  return visit.page("confirm", view);
}

http::Response replay(const Visit& visit) {
  const ReplayRequest request = requested_replay(visit);
  visit.admin.replay(request);
  return see_other(page_before_replay(visit, request), "replayed");
}

http::Response replay_message(const Visit& visit) {
  const Message message = visit.admin.show_message(visit.placeholder("message").value());
  visit.admin.replay({.target = visit.field("target").value_or(""), .message = message.id});
  return see_other(visit.home + "/messages/" + message.id, "sent_again");
}

}  // namespace depesche::portal
