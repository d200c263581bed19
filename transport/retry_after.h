#pragma once

#include <optional>
#include <string_view>

#include "depesche/options.h"

namespace depesche {

/// How long a Retry-After value asks to wait, at most 100 years. Empty if it is malformed, negative or past.
std::optional<Duration> parse_retry_after(std::string_view value, Time now);

}  // namespace depesche
