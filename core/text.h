#pragma once

#include <charconv>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace depesche {

std::string_view trim(std::string_view text);

/// The trimmed, non-empty parts between any of `separators`.
std::vector<std::string> split(std::string_view text, std::string_view separators = ",");

std::string lowercase(std::string_view text);

/// Absent unless all of `text` is one number that fits.
template <typename Number>
std::optional<Number> parse_number(std::string_view text) {
  Number number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(number) : std::nullopt;
}

/// Replaces NUL and whatever is not UTF-8 with U+FFFD, so that PostgreSQL and JSON accept the text.
std::string valid_utf8(std::string_view bytes);

/// Valid UTF-8 on one line, with control and text-direction characters written out as escapes.
std::string printable(std::string_view bytes);

/// A user's value for an error message: printable, cut short if long, and in double quotes.
std::string quote(std::string_view bytes);

/// `; did you mean "x"?` if a choice is close to `word`, else `; choose one of: x, y`.
std::string suggestion(std::string_view word, const std::vector<std::string>& choices);

}  // namespace depesche
