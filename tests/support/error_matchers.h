#pragma once

#include <gmock/gmock.h>

#include <string>

#include "depesche/error.h"

namespace depesche::test {

/// Matches a callable that throws an `Error` whose message contains `text`.
inline auto refuses_with(const std::string& text) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(text));
}

}  // namespace depesche::test
