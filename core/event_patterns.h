#pragma once

#include <string>
#include <vector>

namespace depesche {

/// Checks a target's subscriptions ("tender.published", "tender.*", "*") and returns them trimmed and
/// without repeats. None means all. The database does the matching.
std::vector<std::string> checked_event_patterns(const std::vector<std::string>& patterns);

}  // namespace depesche
