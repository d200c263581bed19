#include "cli/target_text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace depesche::cli {
namespace {

std::string disabling_text(const Target& target) {
  if (!target.disabled_at) return "";
  return fmt::format(
      "{}, since it {}; see `depesche target resume --help`", time_text(target.disabled_at),
      target.disabled_reason == "gone" ? "answered 410 Gone" : "had been failing for too long");
}

std::vector<Row> target_fields(const Target& target) {
  return {{"Target", target.id},
          {"Tenant", target.tenant},
          {"URL", target.url},
          {"Description", target.description},
          {"State", state_text(target)},
          {"Disabled", disabling_text(target)},
          {"Held until", time_text(target.held_until)},
          {"Last failure",
           time_text(target.last_failure_at) + (target.last_failure ? ", " + *target.last_failure : "")},
          {"Events", fmt::to_string(fmt::join(target.events, ","))},
          {"Environment", target.environment},
          {"Policy", target.policy},
          {"Headers", fmt::to_string(fmt::join(target.header_names, ", "))},
          {"Rate limit", target.rate_limit ? fmt::format("{} a second", *target.rate_limit) : ""},
          {"Ordered", target.ordered ? "yes" : ""},
          {"Created", time_text(target.created_at)}};
}

}  // namespace

std::string state_text(const Target& target) {
  return fmt::format("{}{}", to_string(target.state), target.throttled ? ", throttled" : "");
}

void print_target(const Target& target) { print_fields(target_fields(target)); }

void print_added_target(const AddedTarget& added) {
  auto fields = target_fields(added.target);
  fields.push_back({added.secret.is_public_key ? "Public key" : "Secret", added.secret.value});
  print_fields(fields);
  if (!added.target.secret_visible) note("Save the secret now: this policy never shows it again.");
}

void print_resumed_target(const ResumedTarget& resumed) {
  const auto& id = resumed.target.id;
  say("{} is active.", id);
  if (resumed.queued > 0) say("Queued {} again.", count_text(resumed.queued, "delivery", "deliveries"));
  if (resumed.dead_letters.count == 0) return;
  say("{} can be replayed; the oldest expires at {}.",
      count_text(resumed.dead_letters.count, "missed or discarded delivery",
                 "missed or discarded deliveries"),
      time_text(resumed.dead_letters.oldest_expires_at));
  say("To send them: depesche replay --target {} --missed", id);
}

}  // namespace depesche::cli
