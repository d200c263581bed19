#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace depesche::http {

/// Names and values, in the order in which they were sent.
using Fields = std::vector<std::pair<std::string, std::string>>;

/// The first value under exactly this name.
std::optional<std::string> find_field(const Fields& fields, std::string_view name);

struct Request {
  std::string method;  ///< For HEAD, the server leaves out the answer's body.
  std::string path;    ///< Still percent-encoded.
  std::string query;   ///< Without the question mark, still percent-encoded.
  Fields headers;      ///< Names are in lower case.
  std::string body;

  /// `name` is in lower case.
  [[nodiscard]] std::optional<std::string> header(std::string_view name) const {
    return find_field(headers, name);
  }
};

struct Response {
  int status = 200;
  std::string content_type{};
  std::string body{};
  Fields headers{};
};

Response plain_text(int status, std::string text);

/// "Not Found" for 404. Empty for a status that has no registered name, such as a proxy's 522.
std::string_view reason_phrase(int status);

/// "404 Not Found", or just "522".
std::string status_text(int status);

}  // namespace depesche::http
