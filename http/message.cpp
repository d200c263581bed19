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
  const auto phrase = boost::beast::http::obsolete_reason(static_cast<boost::beast::http::status>(status));
  return {phrase.data(), phrase.size()};
}

}  // namespace depesche::http
