#pragma once

#include <string>
#include <string_view>

#include "depesche/options.h"

namespace depesche {

/// Reads RFC 3339, a date (its start, in UTC), or a duration meaning that long before `now`.
Time parse_time(std::string_view text, Time now);

/// RFC 3339 in UTC, with microseconds.
std::string format_time(Time time);

/// This machine's clock. Whatever is stored or compared with stored times uses the database's.
Time system_time();

}  // namespace depesche
