#pragma once

#include <string>
#include <string_view>

namespace depesche::service {

/// A name that is safe anywhere, as of a policy or an environment. `what` says which, for the error.
std::string checked_name(std::string_view what, std::string_view name);

/// Free text of at most `longest` bytes on one line, trimmed.
std::string checked_line(std::string_view what, std::string_view text, std::size_t longest);

}  // namespace depesche::service
