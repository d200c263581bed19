#include "http/message.h"

#include <algorithm>
#include <ostream>
// After <ostream>, which Boost 1.81 needs here but does not include.
#include <boost/beast/http/status.hpp>

namespace depesche::http {

std::optional<std::string> find_field(const Fields& fields, std::string_view name) {
  const auto found = std::ranges::find(fields, name, &Fields::value_type::first);
  if (found == fields.end()) {
    return std::nullopt;
  }
  return found->second;
}

Response plain_text(int status, std::string text) {
  return {.status = status, .content_type = "text/plain; charset=utf-8", .body = std::move(text)};
}

std::string_view reason_phrase(int status) {
  const auto known = boost::beast::http::int_to_status(static_cast<unsigned>(status));
  if (known == boost::beast::http::status::unknown) return "";
  const auto phrase = boost::beast::http::obsolete_reason(known);
  return {phrase.data(), phrase.size()};
}

std::string status_text(int status) {
  const std::string_view phrase = reason_phrase(status);
  return std::to_string(status).append(phrase.empty() ? "" : " ").append(phrase);
}

}  // namespace depesche::http
