#include "transport/retry_after.h"

#include <curl/curl.h>

#include <algorithm>
#include <string>

#include "core/text.h"

namespace depesche {

std::optional<Duration> parse_retry_after(std::string_view value, Time now) {
  using std::chrono::seconds;
  constexpr seconds longest = std::chrono::years(100);
  const std::string text(trim(value));
  if (text.empty()) return std::nullopt;

  if (text.find_first_not_of("0123456789") == std::string::npos) {
    // Digits fail to parse only when they are too many.
    return std::min(seconds(parse_number<seconds::rep>(text).value_or(longest.count())), longest);
  }
  // libcurl reads more than HTTP's three forms, all of which begin with a weekday and have a time of day.
  if (std::ranges::count(text, ':') != 2 || text.front() < 'A') return std::nullopt;
  const seconds date(curl_getdate(text.c_str(), nullptr));
  const auto present = std::chrono::floor<seconds>(now).time_since_epoch();
  if (date <= present) return std::nullopt;
  return Time(std::min(date, present + longest)) - now;
}

}  // namespace depesche
