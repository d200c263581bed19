#include "core/duration.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"

namespace depesche {
namespace {

using namespace std::chrono_literals;

struct Unit {
  std::string_view name;
  Duration length;
};
constexpr std::array<Unit, 5> units{{{"d", 24h}, {"h", 1h}, {"m", 1min}, {"s", 1s}, {"ms", 1ms}}};
constexpr Duration longest = std::chrono::years(100);

/// Removes and returns the start of `text` that consists of `characters`, and any spaces after it.
std::string_view take(std::string_view& text, std::string_view characters) {
  const auto taken = text.substr(0, text.find_first_not_of(characters));
  text = trim(text.substr(taken.size()));
  return taken;
}

}  // namespace

Duration parse_duration(std::string_view text) {
  double microseconds = 0;
  auto rest = trim(text);
  do {
    const auto number = parse_number<double>(take(rest, "0123456789."));
    const auto* unit = std::ranges::find(units, take(rest, "dhms"), &Unit::name);
    if (!number || unit == units.end()) {
      fail(ErrorCode::invalid, "a duration is a number and ms, s, m, h or d, such as 90s; got {}",
           quote(text));
    }
    microseconds += *number * static_cast<double>(unit->length.count());
  } while (!rest.empty());
  if (microseconds > static_cast<double>(longest.count())) {
    fail(ErrorCode::invalid, "a duration can be at most 100 years, got {}", quote(text));
  }
  return Duration(std::llround(microseconds));
}

std::string format_duration(Duration duration) {
  if (duration == 0s) return "0s";
  for (const auto& unit : units) {
    // A day is more familiar as 24h.
    if (duration % unit.length == 0s && !(unit.name == "d" && duration == 24h)) {
      return fmt::format("{}{}", duration / unit.length, unit.name);
    }
  }
  return fmt::format("{}.{:03}ms", duration / 1ms, (duration % 1ms).count());
}

}  // namespace depesche
