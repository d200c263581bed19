#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "http/encoding.h"
#include "portal/pages.h"
#include "portal/wording.h"

namespace depesche::portal {
namespace {

constexpr int most_dead_letters_counted = 10'000;

Json target_summary(const Visit& visit, const Target& target) {
  const bool all_events = std::ranges::find(target.events, "*") != target.events.end();
  Json view = describe_state(visit.texts, target);
  view.update({{"href", visit.target_path(target.id)},
               {"url", target.url},
               {"description", target.description},
               {"environment", target.environment},
               {"event_list", all_events ? visit.texts.say("all_events")
                                         : fmt::to_string(fmt::join(target.events, ", "))}});
  return view;
}

/// A bar's height out of 100. Even a single failure stays visible.
std::int64_t bar_height(std::int64_t count, std::int64_t busiest) {
  return count == 0 ? 0 : std::max<std::int64_t>(2, count * 96 / busiest);
}

Json chart(const Texts& texts, const std::vector<TargetDay>& days) {
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  std::int64_t busiest = 0;
  for (const TargetDay& day : days) {
    succeeded += day.succeeded;
    failed += day.failed;
    busiest = std::max(busiest, day.succeeded + day.failed);
  }
  Json view{{"succeeded", texts.number(succeeded)}, {"failed", texts.number(failed)}};
  if (busiest > 0) {
    view["success_rate"] = texts.say("percent", {texts.number(succeeded * 100 / (succeeded + failed))});
  }
  for (const TargetDay& day : days) {
    const std::int64_t lower = bar_height(day.succeeded, busiest);
    const std::int64_t upper = bar_height(day.failed, busiest);
    const std::string label = texts.day(day.day);
    view["days"].push_back({{"label", label},
                            {"summary", texts.say("day_summary", {label, texts.number(day.succeeded),
                                                                  texts.number(day.failed)})},
                            {"succeeded_top", 100 - lower},
                            {"succeeded_height", lower},
                            {"failed_top", 100 - lower - upper},
                            {"failed_height", upper}});
  }
  return view;
}

http::Response target_page(const Visit& visit, const Json& test) {
  const Texts& texts = visit.texts;
  const Target target = visit.target();
  Json view = target_summary(visit, target);
  view.update(chart(texts, visit.admin.target_days(target.id)));
  view.update({{"id", target.id},
               {"host", target.host},
               {"last_failure", target.last_failure.value_or("")},
               {"stopped", target.state != TargetState::active},
               {"header_list", fmt::to_string(fmt::join(target.header_names, ", "))},
               {"rate_limit", target.rate_limit ? texts.number(*target.rate_limit) : ""},
               {"ordered", target.ordered},
               {"signature_label", texts.say("signature_" + target.signature)},
               {"secret_visible", target.secret_visible},
               {"created", texts.time(target.created_at)},
               {"dead_letter_summary", texts.say("dead_letter_none")},
               {"test", test}});
  const DeadLetters dead = visit.admin.count_dead_letters(target.id, most_dead_letters_counted + 1);
  if (dead.count > most_dead_letters_counted) {
    const std::string most = texts.number(most_dead_letters_counted);
    view["dead_letter_summary"] = texts.say("dead_letter_summary_many", {most});
    view["resume_with_replay"] = texts.say("resume_with_replay_many", {most});
  } else if (dead.count > 0) {
    view["dead_letter_summary"] =
        texts.counted("dead_letter_summary", dead.count, texts.time(dead.oldest_expires_at.value()));
    view["resume_with_replay"] = texts.counted("resume_with_replay", dead.count);
  }
  return visit.page("target", {{"title", target.host}, {"target", view}});
}

}  // namespace

http::Response list_targets(const Visit& visit) {
  const Page<Target> targets = visit.admin.list_targets({}, {.cursor = visit.field("cursor").value_or("")});
  Json view{{"title", visit.texts.say("targets")}, {"any", !targets.data.empty()}};
  for (const Target& target : targets.data) {
    view["targets"].push_back(target_summary(visit, target));
  }
  if (targets.next_cursor) {
    view["next"] = visit.path + "?" + http::encode_form({{"cursor", *targets.next_cursor}});
  }
  return visit.page("targets", view);
}

http::Response show_target(const Visit& visit) { return target_page(visit, nullptr); }

http::Response test_target(const Visit& visit) {
  const TestResult result = visit.admin.test_target(visit.target().id);
  Json test = describe_attempt(visit.texts, result.attempt);
  test["verdict"] = visit.texts.say(result.delivered ? "test_delivered" : "test_failed");
  test["response"] = result.attempt.response.value_or(result.attempt.error.value_or(""));
  return target_page(visit, test);
}

http::Response pause_target(const Visit& visit) {
  return see_other(visit.target_path(visit.admin.pause_target(visit.target().id).id));
}

http::Response resume_target(const Visit& visit) {
  const ResumedTarget resumed =
      visit.admin.resume_target(visit.target().id, visit.field("replay").has_value());
  return see_other(visit.target_path(resumed.target.id), "resumed");
}

http::Response confirm_removal(const Visit& visit) {
  const Target target = visit.target();
  return visit.page("confirm", {{"title", visit.texts.say("remove_target")},
                                {"subject", target.url},
                                {"explanation", visit.texts.say("remove_target_help")},
                                {"submit", visit.texts.say("remove_target")},
                                {"dangerous", true},
                                {"back", visit.target_path(target.id)}});
}

http::Response remove_target(const Visit& visit) {
  visit.admin.remove_target(visit.target().id);
  return see_other(visit.home + "/targets", "removed");
}

}  // namespace depesche::portal
