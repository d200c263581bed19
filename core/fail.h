#pragma once

#include <fmt/format.h>

#include <utility>

#include "depesche/error.h"

namespace depesche {

/// Throws an `Error` with a formatted message. Put what a user typed through `quote` first.
template <typename... Args>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(code, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace depesche
