// Text for people. Everything that may hold users' text goes through `printable` here, so that
// commands need not remember to.
#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "depesche/message.h"

namespace depesche::cli {

enum class Style { plain, strong, faint, good, warning, bad };

/// Colours `text` if `stream` is a terminal and NO_COLOR is not set.
std::string styled(std::string_view text, Style style, std::FILE* stream = stdout);

/// Writes as is, for text that is ours.
void write_raw(std::string_view text, std::FILE* stream = stdout);

void print_line(std::string_view text = "", Style style = Style::plain);

template <typename... Args>
void say(fmt::format_string<Args...> format, Args&&... args) {
  print_line(fmt::format(format, std::forward<Args>(args)...));
}

/// A remark on standard error, where it does not get into a pipe.
void note(std::string_view text);

using Row = std::vector<std::string>;

/// Aligns the columns. `head` may be empty.
void print_table(const Row& head, const std::vector<Row>& rows, std::string_view indent = "");
/// Rows of a name and a value. Those with an empty value are left out.
void print_fields(const std::vector<Row>& fields);

/// RFC 3339 to the second, so that it can be pasted into --since. Empty for no time.
std::string time_text(std::optional<Time> time);
/// Rounded to two units: "3m 20s".
std::string span_text(Duration duration);
/// "1 delivery", "2 deliveries".
std::string count_text(std::int64_t count, std::string_view one, std::string_view many);
/// The status, or why there was none.
std::string answer_text(const Attempt& attempt);

}  // namespace depesche::cli
