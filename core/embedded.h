#pragma once

#include <map>
#include <string_view>

namespace depesche {

/// Text files compiled into the binary by `depesche_embed`: file name to content.
using EmbeddedFiles = std::map<std::string_view, std::string_view>;

}  // namespace depesche
