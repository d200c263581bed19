#include "cli/input.h"

#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>

#include "cli/command.h"
#include "core/fail.h"
#include "core/text.h"

namespace depesche::cli {

std::unique_ptr<std::istream> open_input(const std::string& path, std::string_view flag_name) {
  std::unique_ptr<std::istream> input;
  if (path == "-") {
    std::ios::sync_with_stdio(false);  // Else it is read a byte at a time.
    input = std::make_unique<std::istream>(std::cin.rdbuf());
  } else {
    input = std::make_unique<std::ifstream>(path, std::ios::binary);
  }
  // A folder opens, and fails only when it is read.
  const auto first_byte = input->peek();
  if (input->fail()) {
    fail(ErrorCode::invalid, "cannot read {} {}: {}", flag_name, quote(path), std::strerror(errno));
  }
  if (first_byte == 0xFF || first_byte == 0xFE) {
    fail(ErrorCode::invalid, "{} {} looks like UTF-16; save it as UTF-8", flag_name, quote(path));
  }
  return input;
}

std::string read_text(const std::string& path, std::string_view flag_name) {
  constexpr std::size_t largest = 1024 * 1024;
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  const auto input = open_input(path, flag_name);
  std::string text(largest + byte_order_mark.size() + 1, '\0');
  input->read(text.data(), std::ssize(text));
  if (input->bad()) fail(ErrorCode::invalid, "cannot read {} {} to its end", flag_name, quote(path));
  text.resize(input->gcount());
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  if (text.size() > largest) {
    fail(ErrorCode::too_large, "{} {} is larger than the limit of 1 MiB", flag_name, quote(path));
  }
  text.shrink_to_fit();
  return text;
}

int parse_count(std::string_view text, std::string_view flag_name, int least) {
  const auto number = parse_number<int>(text);
  if (!number || *number < least) {
    throw UsageError(fmt::format("{} takes a whole number from {} to {}, got {}", flag_name, least,
                                 std::numeric_limits<int>::max(), quote(text)));
  }
  return *number;
}

}  // namespace depesche::cli
