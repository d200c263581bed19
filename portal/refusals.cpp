#include "portal/refusals.h"

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace depesche::portal {
namespace {

struct Translation {
  /// How the library's message begins. Each "{}" stands for one word and becomes a value of the text,
  /// so the texts repeat no limit.
  std::string_view opening;
  const char* text;
};

/// The first that fits is used. tests/portal/refusals.test.mjs provokes each.
const std::vector<Translation>& translations() {
  static const std::vector<Translation> all{
      {"target URL must use https", "refused_url_scheme"},
      {"target URL is longer than {} bytes", "refused_url_length"},
      {"target URL must not contain a space", "refused_url_space"},
      {"target URL must not contain credentials", "refused_url_credentials"},
      {"target URL has a blocked address", "refused_url_blocked"},
      {"target URL", "refused_url"},
      {"a description can have at most {} bytes", "refused_description_length"},
      {"a description", "refused_description"},
      {"a target can have at most {} event patterns", "refused_event_count"},
      {"an event pattern", "refused_events"},
      {"unknown environment", "refused_environment"},
      {"there are several environments", "refused_environment"},
      {"a target can have at most {} headers", "refused_header_count"},
      {"the header {} is set by", "refused_header_reserved"},
      {"the header {} must not contain", "refused_header_characters"},
      {"the header {} needs a value, and at most {} bytes", "refused_header_length"},
      {"a header", "refused_headers"},
      {"rate limit must be from {} to {} requests", "refused_rate_limit_range"},
      {"rate limit", "refused_rate_limit"},
      {"a secret can have at most {} bytes", "refused_secret_length"},
      {"a secret must be {} and base64 of at least {} bytes", "refused_secret_standard"},
      {"an Ed25519 secret must be {} and", "refused_secret_ed25519"},
      {"a secret must be text", "refused_secret_text"},
      {"target {} has {} valid secrets", "refused_renewal"},
      {"a tenant's owner can add", "refused_target_count"},
      {"a time is", "refused_time"},
  };
  return all;
}

/// The words of `message` at each "{}" of `opening`. Absent if it begins otherwise.
std::optional<std::vector<std::string>> words_in_gaps(std::string_view message, std::string_view opening) {
  constexpr std::string_view gap = "{}";
  std::vector<std::string> words;
  for (;;) {
    const std::string_view before_gap = opening.substr(0, opening.find(gap));
    if (!message.starts_with(before_gap)) return std::nullopt;
    if (before_gap == opening) return words;
    opening.remove_prefix(before_gap.size() + gap.size());
    message.remove_prefix(before_gap.size());
    message.remove_prefix(words.emplace_back(message.substr(0, message.find(' '))).size());
  }
}

std::string advice_for(const Texts& texts, std::string_view message) {
  for (const Translation& translation : translations()) {
    if (const auto words = words_in_gaps(message, translation.opening)) {
      return texts.say(translation.text, *words);
    }
  }
  return texts.say("refused_input");
}

/// The library ends a message with `got "VALUE"` where the value is safe to repeat.
std::string_view value_at_fault(std::string_view message) {
  const std::size_t got = message.find(" got \"");
  return got == std::string_view::npos ? "" : message.substr(message.find('"', got));
}

}  // namespace

Json describe_refusal(const Texts& texts, const Error& error) {
  return {{"advice", advice_for(texts, error.what())}, {"entered", value_at_fault(error.what())}};
}

}  // namespace depesche::portal
