// Reading files and numbers. `flag_name` is the flag that named them, for the error.
#pragma once

#include <istream>
#include <memory>
#include <string>
#include <string_view>

namespace depesche::cli {

/// The path "-" is standard input.
std::unique_ptr<std::istream> open_input(const std::string& path, std::string_view flag_name);

/// A whole UTF-8 file of at most 1 MiB, without its byte-order mark.
std::string read_text(const std::string& path, std::string_view flag_name);

/// Throws UsageError unless `text` is a whole number of at least `least`.
int parse_count(std::string_view text, std::string_view flag_name, int least);

}  // namespace depesche::cli
