#pragma once

#include <fmt/format.h>

#include <string>
#include <utility>

#include "depesche/options.h"

namespace depesche {

template <typename... Args>
void log(const LogCallback& sink, LogLevel level, fmt::format_string<Args...> format, Args&&... args) {
  if (sink) sink(level, fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace depesche
