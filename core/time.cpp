#include "core/time.h"

#include <date/date.h>

#include <sstream>

#include "core/duration.h"
#include "core/fail.h"
#include "core/text.h"

namespace depesche {

Time parse_time(std::string_view text, Time now) {
  for (const char* format : {"%Ft%Tz", "%Ft%T%Ez", "%F %Tz", "%F %T%Ez", "%F"}) {
    std::istringstream input(lowercase(trim(text)));
    // Nanoseconds would not reach the year 9999, and microseconds would refuse more digits.
    date::sys_time<std::chrono::duration<long double, std::nano>> time;
    date::from_stream(input, format, time);
    const bool has_full_year = trim(text).find('-') == 4;
    if (input && has_full_year && input.peek() == std::istringstream::traits_type::eof()) {
      return std::chrono::round<Duration>(time);
    }
  }
  try {
    return now - parse_duration(text);
  } catch (const Error&) {
    fail(ErrorCode::invalid,
         "a time is RFC 3339 with its offset (2030-01-31T12:00:00Z), a date (2030-01-31) or a duration "
         "meaning ago (2h); got {}",
         quote(text));
  }
}

std::string format_time(Time time) { return date::format(std::locale::classic(), "%FT%TZ", time); }

Time system_time() { return std::chrono::floor<Duration>(std::chrono::system_clock::now()); }

}  // namespace depesche
