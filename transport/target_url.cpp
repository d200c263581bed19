#include "transport/target_url.h"

#include <arpa/inet.h>
#include <curl/curl.h>
#include <idn2.h>

#include <algorithm>

#include "core/fail.h"
#include "core/handle.h"
#include "core/text.h"

namespace depesche {
namespace {

constexpr std::size_t longest_url = 2048;
constexpr std::size_t most_headers = 20;
constexpr std::size_t longest_header = 4096;

using Url = Handle<CURLU, curl_url_cleanup>;

std::optional<std::string> part_of(const Url& url, CURLUPart part) {
  char* text = nullptr;
  if (curl_url_get(url.get(), part, &text, 0) != CURLUE_OK) return std::nullopt;
  const Handle<char, curl_free> owner(text);
  return text;
}

/// The host as it will be connected to. libcurl would convert an international name by the locale.
std::string canonical_host(const std::string& host) {
  if (host.starts_with('[')) return lowercase(host);
  char* converted = nullptr;
  const int result = idn2_to_ascii_8z(host.c_str(), &converted, IDN2_NFC_INPUT | IDN2_NONTRANSITIONAL);
  const Handle<char, idn2_free> owner(converted);
  auto name = result == IDN2_OK ? lowercase(converted) : "";
  if (name.empty() || name.starts_with('.') || name.find("..") != std::string::npos ||
      name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789.-_") != std::string::npos) {
    fail(ErrorCode::invalid, "target URL has an invalid host name, {}", quote(host));
  }
  // Resolvers also take an address as one number, in octal or in hex.
  in_addr number{};
  const auto undotted = name.ends_with('.') ? name.substr(0, name.size() - 1) : name;
  if (inet_aton(undotted.c_str(), &number) == 0) return name;
  std::array<char, INET_ADDRSTRLEN> buffer{};
  return inet_ntop(AF_INET, &number, buffer.data(), buffer.size());
}

Url parse_https(const std::string& text) {
  if (text.size() > longest_url) fail(ErrorCode::invalid, "target URL is longer than {} bytes", longest_url);
  if (text.find(' ') != std::string::npos || printable(text) != text) {
    fail(ErrorCode::invalid,
         "target URL must not contain a space or a control character; write a space as %20");
  }
  constexpr std::string_view scheme = "https://";
  if (!lowercase(text).starts_with(scheme)) {
    // Credentials and paths stay out of the message.
    const auto start = text.substr(0, text.find_first_of("/?#", text.find("//") + 2));
    fail(ErrorCode::invalid, "target URL must use https, got {}",
         quote(start.find('@') == std::string::npos ? start : start.substr(0, start.find(':'))));
  }
  if (text.find_first_not_of("/?#:", scheme.size()) != scheme.size()) {
    fail(ErrorCode::invalid, "target URL has no host");
  }
  Url url(curl_url());
  const auto result = curl_url_set(url.get(), CURLUPART_URL, text.c_str(), 0);
  if (result == CURLUE_BAD_PORT_NUMBER || part_of(url, CURLUPART_PORT) == "0") {
    fail(ErrorCode::invalid, "target URL must have a port from 1 to 65535");
  }
  if (result != CURLUE_OK) fail(ErrorCode::invalid, "target URL is malformed: {}", curl_url_strerror(result));
  return url;
}

/// Writes the bytes of a path or query that are not ASCII as %XX, as a browser would.
std::string ascii_only(std::string_view text) {
  std::string result;
  for (const unsigned char byte : text) {
    result += byte < 0x80 ? std::string(1, static_cast<char>(byte)) : fmt::format("%{:02X}", byte);
  }
  return result;
}

/// Requests set these themselves.
bool is_reserved_header(std::string_view name) {
  constexpr std::array<std::string_view, 19> reserved{"webhook-id",
                                                      "webhook-timestamp",
                                                      "webhook-signature",
                                                      "x-ryh-event-id",
                                                      "x-ryh-timestamp",
                                                      "x-ryh-signature",
                                                      "content-type",
                                                      "content-length",
                                                      "content-encoding",
                                                      "transfer-encoding",
                                                      "host",
                                                      "connection",
                                                      "keep-alive",
                                                      "upgrade",
                                                      "expect",
                                                      "te",
                                                      "trailer",
                                                      "user-agent",
                                                      "proxy-authorization"};
  return std::ranges::find(reserved, lowercase(name)) != reserved.end();
}

}  // namespace

std::string checked_target_url(std::string_view url, const AddressGuard& guard) {
  const auto parsed = parse_https(std::string(trim(url)));
  if (part_of(parsed, CURLUPART_USER) || part_of(parsed, CURLUPART_PASSWORD)) {
    fail(ErrorCode::invalid, "target URL must not contain credentials; put them in an Authorization header");
  }
  if (part_of(parsed, CURLUPART_ZONEID)) {
    fail(ErrorCode::invalid, "target URL must not name a network interface");
  }
  const auto host = canonical_host(part_of(parsed, CURLUPART_HOST).value_or(""));
  const auto literal = IpAddress::parse(host.starts_with('[') ? host.substr(1, host.size() - 2) : host);
  if (literal && !guard.permits(*literal)) {
    fail(ErrorCode::invalid,
         "target URL has a blocked address: {} is not public; an operator can allow it with --allow-network",
         literal->text());
  }
  curl_url_set(parsed.get(), CURLUPART_HOST, host.c_str(), 0);
  curl_url_set(parsed.get(), CURLUPART_FRAGMENT, nullptr, 0);
  return ascii_only(part_of(parsed, CURLUPART_URL).value_or(""));
}

std::string url_host(std::string_view url) {
  const auto authority = url.substr(std::min(url.find("://"), url.size() - 3) + 3);
  return std::string(authority.substr(0, authority.find_first_of("/?#")));
}

std::size_t origin_of(std::string_view url) {
  return std::hash<std::string_view>()(url.substr(0, url.find('/', std::string_view("https://").size())));
}

std::vector<std::string> checked_headers(const std::vector<std::string>& headers) {
  if (headers.size() > most_headers) {
    fail(ErrorCode::invalid, "a target can have at most {} headers", most_headers);
  }
  constexpr std::string_view token = "abcdefghijklmnopqrstuvwxyz0123456789!#$%&'*+-.^_`|~";
  std::vector<std::string> checked;
  for (const std::string_view header : headers) {
    const auto colon = header.find(':');
    const auto name = trim(header.substr(0, colon));
    if (colon == std::string_view::npos || name.empty() ||
        lowercase(name).find_first_not_of(token) != std::string::npos) {
      fail(ErrorCode::invalid,
           "a header must be \"Name: value\", with a name of letters, digits and hyphens");
    }
    if (is_reserved_header(name)) {
      fail(ErrorCode::invalid, "the header {} is set by Depesche and cannot be replaced", name);
    }
    const auto value = trim(header.substr(colon + 1));
    if (header.find_first_of("\r\n") != std::string_view::npos || printable(value) != value) {
      fail(ErrorCode::invalid, "the header {} must not contain a line break or a control character", name);
    }
    if (value.empty() || header.size() > longest_header) {
      fail(ErrorCode::invalid, "the header {} needs a value, and at most {} bytes in all", name,
           longest_header);
    }
    checked.push_back(fmt::format("{}: {}", name, value));
  }
  return checked;
}

}  // namespace depesche
