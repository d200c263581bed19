#include "http/encoding.h"

#include <curl/curl.h>

#include <algorithm>
#include <new>

#include "core/fail.h"
#include "core/handle.h"
#include "core/text.h"

namespace depesche::http {
namespace {

std::string percent_encode(const std::string& text) {
  const Handle<char, curl_free> encoded(
      curl_easy_escape(nullptr, text.c_str(), static_cast<int>(text.size())));
  if (!encoded) throw std::bad_alloc();
  return encoded.get();
}

std::string percent_decode(const std::string& text) {
  int size = 0;
  const Handle<char, curl_free> bytes(
      curl_easy_unescape(nullptr, text.c_str(), static_cast<int>(text.size()), &size));
  if (!bytes) throw std::bad_alloc();
  std::string decoded(bytes.get(), static_cast<std::size_t>(size));
  if (valid_utf8(decoded) != decoded) {
    fail(ErrorCode::invalid, "text in a URL or form must be UTF-8, without NUL");
  }
  return decoded;
}

/// Removes the first segment, with the slash before it, and returns it.
std::string_view take_segment(std::string_view& path) {
  const std::string_view segment = path.substr(0, path.find('/', 1));
  path.remove_prefix(segment.size());
  return segment;
}

}  // namespace

Fields parse_form(std::string_view encoded) {
  Fields fields;
  for (std::string& field : split(encoded, "&")) {
    std::ranges::replace(field, '+', ' ');
    const std::size_t equals = field.find('=');
    fields.emplace_back(percent_decode(field.substr(0, equals)),
                        equals == std::string::npos ? "" : percent_decode(field.substr(equals + 1)));
  }
  return fields;
}

std::string encode_form(const Fields& fields) {
  std::string encoded;
  for (const auto& [name, value] : fields) {
    if (value.empty()) continue;
    encoded.append(encoded.empty() ? "" : "&")
        .append(percent_encode(name))
        .append("=")
        .append(percent_encode(value));
  }
  return encoded;
}

std::optional<Fields> match_path(std::string_view pattern, std::string_view path) {
  Fields values;
  while (!pattern.empty()) {
    const std::string_view expected = take_segment(pattern);
    if (expected == "/*") return values;
    const std::string_view given = take_segment(path);
    if (expected.starts_with("/{") && given.size() > 1) {
      values.emplace_back(expected.substr(2, expected.size() - 3),
                          percent_decode(std::string(given.substr(1))));
    } else if (expected != given) {
      return std::nullopt;
    }
  }
  return path.empty() ? std::optional(values) : std::nullopt;
}

std::optional<std::string> find_cookie(const Request& request, std::string_view name) {
  const std::string prefix = std::string(name) + "=";
  for (const std::string& cookie : split(request.header("cookie").value_or(""), ";")) {
    if (cookie.starts_with(prefix)) return cookie.substr(prefix.size());
  }
  return std::nullopt;
}

}  // namespace depesche::http
