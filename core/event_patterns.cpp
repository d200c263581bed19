#include "core/event_patterns.h"

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"

namespace depesche {
namespace {

constexpr std::size_t most_patterns = 500;
constexpr std::size_t longest_pattern = 200;

bool is_pattern(std::string_view pattern) {
  if (pattern == "*") return true;
  if (pattern.ends_with(".*")) pattern.remove_suffix(2);
  constexpr std::string_view allowed = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.:/-";
  return !pattern.empty() && pattern.size() <= longest_pattern &&
         pattern.find_first_not_of(allowed) == std::string_view::npos;
}

}  // namespace

std::vector<std::string> checked_event_patterns(const std::vector<std::string>& patterns) {
  if (patterns.size() > most_patterns) {
    fail(ErrorCode::too_large, "a target can have at most {} event patterns, got {}", most_patterns,
         patterns.size());
  }
  std::vector<std::string> checked;
  for (const auto& given : patterns) {
    const auto pattern = trim(given);
    if (!is_pattern(pattern)) {
      fail(ErrorCode::invalid,
           "an event pattern is a type (tender.published), a group (tender.*) or * for all; got {}",
           quote(given));
    }
    if (std::ranges::find(checked, pattern) == checked.end()) checked.emplace_back(pattern);
  }
  if (checked.empty()) checked.emplace_back("*");
  return checked;
}

}  // namespace depesche
