#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "http/message.h"

namespace depesche::http {

/// Reads a query string or a form's body. Throws Error for text that is not UTF-8 or holds NUL.
Fields parse_form(std::string_view encoded);

/// The reverse of parse_form. Fields with an empty value are left out.
std::string encode_form(const Fields& fields);

/// Matches a path against a pattern such as "/tenants/{tenant}", and gives the decoded values of
/// its placeholders. A last segment "*" stands for any rest. Throws like parse_form.
std::optional<Fields> match_path(std::string_view pattern, std::string_view path);

std::optional<std::string> find_cookie(const Request& request, std::string_view name);

}  // namespace depesche::http
