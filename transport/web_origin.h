#pragma once

#include <optional>
#include <string>

namespace depesche {

/// Where a browser would go for `url`, such as "https://example.org:8443", in lower case. Absent
/// unless it is a well-formed http or https URL.
std::optional<std::string> web_origin(const std::string& url);

}  // namespace depesche
