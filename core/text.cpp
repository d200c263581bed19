#include "core/text.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <boost/algorithm/string/case_conv.hpp>
#include <boost/locale/utf.hpp>
#include <numeric>
#include <utility>

namespace depesche {
namespace {

constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

/// Calls `visit(code_point, bytes)` for each character; the code point of a stray byte is U+FFFD.
void for_each_character(std::string_view bytes, const auto& visit) {
  namespace utf = boost::locale::utf;
  for (const char* at = bytes.begin(); at != bytes.end();) {
    const char* start = at;
    const auto code = utf::utf_traits<char>::decode(at, bytes.end());
    if (code == utf::illegal || code == utf::incomplete) {
      at = start + 1;
      visit(0xFFFDU, replacement_character);
    } else {
      visit(code, std::string_view(start, at));
    }
  }
}

bool controls_a_terminal(unsigned code) {
  return code < 0x20 || (code >= 0x7F && code <= 0x9F) || (code >= 0x2028 && code <= 0x202E) ||
         (code >= 0x2066 && code <= 0x2069);
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 1; i < row.size(); ++i) {
      const auto best = std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == to[i - 1] ? 0 : 1)});
      diagonal = std::exchange(row[i], best);
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  constexpr std::string_view spaces = " \t\r\n";
  const auto first = text.find_first_not_of(spaces);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(spaces) - first + 1);
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  while (!text.empty()) {
    const auto end = std::min(text.find_first_of(separators), text.size());
    if (const auto part = trim(text.substr(0, end)); !part.empty()) parts.emplace_back(part);
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return parts;
}

std::string lowercase(std::string_view text) {
  return boost::algorithm::to_lower_copy(std::string(text), std::locale::classic());
}

std::string valid_utf8(std::string_view bytes) {
  std::string result;
  for_each_character(bytes, [&](unsigned code, std::string_view character) {
    result += code == 0 ? replacement_character : character;
  });
  return result;
}

std::string printable(std::string_view bytes) {
  std::string result;
  for_each_character(bytes, [&](unsigned code, std::string_view character) {
    if (code == '\n') {
      result += "\\n";
    } else if (controls_a_terminal(code)) {
      result += fmt::format("\\u{:04x}", code);
    } else {
      result += character;
    }
  });
  return result;
}

std::string quote(std::string_view bytes) {
  constexpr std::size_t longest_quote = 120;
  return fmt::format("\"{}{}\"", printable(bytes.substr(0, longest_quote)),
                     bytes.size() > longest_quote ? "..." : "");
}

std::string suggestion(std::string_view word, const std::vector<std::string>& choices) {
  const auto typed = lowercase(word.substr(0, 100));
  const auto distance = [&](const std::string& choice) { return edit_distance(typed, choice); };
  const auto closest = std::ranges::min_element(choices, {}, distance);
  if (closest != choices.end() && distance(*closest) <= std::max<std::size_t>(2, closest->size() / 3)) {
    return fmt::format("; did you mean \"{}\"?", *closest);
  }
  return fmt::format("; choose one of: {}", fmt::join(choices, ", "));
}

}  // namespace depesche
