// Keeps nlohmann/json, which is slow to compile, in one file. The types are listed in json_text.cpp.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>

namespace depesche::cli {

/// For results that have no type of their own.
using JsonFields = std::map<std::string, std::variant<std::nullptr_t, bool, std::int64_t, std::string>>;

/// Only ASCII, so that nothing in it can steer a terminal.
template <typename Value>
std::string json_line(const Value& value, bool indented = false);

}  // namespace depesche::cli
