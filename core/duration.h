#pragma once

#include <string>
#include <string_view>

#include "depesche/options.h"

namespace depesche {

/// Reads a number and a unit (ms, s, m, h, d), or several in a row: "90h", "1.5s", "1h30m".
/// Throws if it is malformed or longer than 100 years.
Duration parse_duration(std::string_view text);

/// In the largest unit that is exact, so that `parse_duration` gives the value back: "90h", "5d".
std::string format_duration(Duration duration);

}  // namespace depesche
