// Each target feeds a parser any bytes. It must refuse them cleanly or give a result that keeps its promises.
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <optional>
#include <string_view>

#include "core/text.h"
#include "depesche/error.h"

namespace depesche::fuzzing {

inline std::string_view as_text(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

inline void require(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "broken promise: %s\n", promise);
  std::abort();
}

/// What `parse` returns, or nothing if it refuses its input.
template <typename Parse>
auto unless_refused(Parse parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error& error) {
    require(error.code() == ErrorCode::invalid || error.code() == ErrorCode::too_large,
            "the input is blamed");
    require(printable(error.what()) == error.what(), "an error is one printable line");
    return std::nullopt;
  }
}

}  // namespace depesche::fuzzing
