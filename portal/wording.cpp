#include "portal/wording.h"

#include <fmt/format.h>

#include <initializer_list>

#include "http/message.h"

namespace depesche::portal {
namespace {

/// The key beside the first of these words that `text` begins with.
std::string key_for(std::string_view text, std::initializer_list<std::pair<const char*, const char*>> keys,
                    const char* otherwise) {
  for (const auto& [words, key] : keys) {
    if (text.starts_with(words)) {
      return key;
    }
  }
  return otherwise;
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
  const std::string_view name = to_string(state);
  return {
      {"label", texts.say(fmt::format("delivery_{}", name))},
      {"tone", key_for(name, {{"delivered", "good"}, {"pending", "warn"}, {"cancelled", "neutral"}}, "bad")}};
}

Json describe_attempt(const Texts& texts, const Attempt& attempt) {
  Json view{{"started", texts.time(attempt.started_at)},
            {"duration", texts.number(attempt.duration / std::chrono::milliseconds(1)) + " ms"},
            {"tone", attempt.status.value_or(0) / 100 == 2 ? "good" : "bad"}};
  if (attempt.status) {
    view["answer"] = fmt::format("{} {}", *attempt.status, http::reason_phrase(*attempt.status));
    view["hint"] = status_hint(texts, *attempt.status);
  } else {
    const std::string cause = key_for(attempt.error.value_or(""),
                                      {{"DNS", "dns"},
                                       {"connection refused", "refused"},
                                       {"TLS", "tls"},
                                       {"timeout", "timeout"},
                                       {"blocked", "blocked"}},
                                      "broken");
    view["answer"] = texts.say("answer_" + cause);
    view["hint"] = texts.say("hint_" + cause);
  }
  return view;
}

Json describe_refusal(const Texts& texts, const Error& error) {
  const std::string key = key_for(error.what(),
                                  {{"target URL must use https", "refused_url_scheme"},
                                   {"target URL has a blocked address", "refused_url_blocked"},
                                   {"target URL must not contain credentials", "refused_url_credentials"},
                                   {"target URL", "refused_url"},
                                   {"an event pattern", "refused_events"},
                                   {"a header", "refused_headers"},
                                   {"the header", "refused_headers"},
                                   {"a secret must be whsec_", "refused_secret"},
                                   {"rate limit", "refused_rate_limit"},
                                   {"a tenant's owner can add", "refused_target_count"},
                                   {"target tgt_", "refused_renewal"}},
                                  "refused_input");
  // The library speaks English. Other languages get its words only for want of their own.
  const bool with_cause = texts.language() == "en" || key == "refused_input";
  return {{"advice", texts.say(key)}, {"cause", with_cause ? error.what() : ""}};
}

}  // namespace depesche::portal
