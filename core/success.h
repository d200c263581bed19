#pragma once

namespace depesche {

/// Whether an answer with this HTTP status delivers a message.
constexpr bool is_success(int status) { return status >= 200 && status < 300; }

}  // namespace depesche
