#include "portal/wording.h"

#include <fmt/format.h>

#include "core/success.h"
#include "http/message.h"

namespace depesche::portal {
namespace {

/// How the texts name the cause of an attempt that got no answer.
const char* cause_name(std::string_view error) {
  if (error.starts_with("DNS")) return "dns";
  if (error.starts_with("connection refused")) return "refused";
  if (error.starts_with("TLS")) return "tls";
  if (error.starts_with("timeout")) return "timeout";
  if (error.starts_with("blocked")) return "blocked";
  return "broken";
}

const char* tone_of(DeliveryState state) {
  if (state == DeliveryState::delivered) return "good";
  if (state == DeliveryState::pending) return "warn";
  return state == DeliveryState::cancelled ? "neutral" : "bad";
}

Json trouble(const Texts& texts, const std::string& key, const char* tone,
             const std::optional<Time>& at = {}) {
  return {{"state_label", texts.say(key)},
          {"tone", tone},
          {"why", texts.say(key + "_why", {at ? texts.time(*at) : ""})},
          {"consequence", texts.say(key + "_consequence")}};
}

std::string status_hint(const Texts& texts, int status) {
  for (const std::string& key : {fmt::format("hint_{}", status), fmt::format("hint_{}xx", status / 100)}) {
    if (texts.has(key)) {
      return texts.say(key);
    }
  }
  return "";
}

}  // namespace

Json describe_state(const Texts& texts, const Target& target) {
  if (target.state == TargetState::disabled) {
    return trouble(texts, target.disabled_reason == "gone" ? "target_gone" : "target_disabled", "bad",
                   target.disabled_at);
  }
  if (target.state == TargetState::paused) {
    return trouble(texts, "target_paused", "neutral");
  }
  if (target.held_until) {
    return trouble(texts, "target_held", "warn", target.held_until);
  }
  if (target.throttled) {
    return trouble(texts, "target_throttled", "warn");
  }
  if (target.last_failure_at) {
    return trouble(texts, "target_failing", "warn", target.last_failure_at);
  }
  return {{"state_label", texts.say("target_active")}, {"tone", "good"}};
}

Json describe_state(const Texts& texts, DeliveryState state) {
  return {{"label", texts.say(fmt::format("delivery_{}", to_string(state)))}, {"tone", tone_of(state)}};
}

Json describe_attempt(const Texts& texts, const Attempt& attempt) {
  Json view{{"started", texts.time(attempt.started_at)},
            {"duration", texts.number(attempt.duration / std::chrono::milliseconds(1)) + " ms"},
            {"tone", is_success(attempt.status.value_or(0)) ? "good" : "bad"}};
  if (attempt.status) {
    view["answer"] = http::status_text(*attempt.status);
    view["hint"] = status_hint(texts, *attempt.status);
  } else {
    const std::string cause = cause_name(attempt.error.value_or(""));
    view["answer"] = texts.say("answer_" + cause);
    view["hint"] = texts.say("hint_" + cause);
  }
  return view;
}

}  // namespace depesche::portal
