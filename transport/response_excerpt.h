#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace depesche {

constexpr std::size_t excerpt_size = 1024;
/// How much of a response to keep, so that a header value echoed across the excerpt's end is still seen.
constexpr std::size_t excerpt_source_size = excerpt_size + 4096;

/// The start of a response for the attempt log: valid UTF-8, with the values of `headers` masked.
std::string response_excerpt(std::string_view response, const std::vector<std::string>& headers);

}  // namespace depesche
