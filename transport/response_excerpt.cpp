#include "transport/response_excerpt.h"

#include <curl/curl.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>
#include <set>

#include "core/handle.h"
#include "core/text.h"

namespace depesche {
namespace {

/// The value, the token in "Bearer token", and each as JSON or a URL would spell it.
std::set<std::string> spellings_of(std::string_view value) {
  constexpr std::size_t shortest_token = 8;
  constexpr std::size_t most_tokens = 8;
  auto parts = split(value, " ;,=\"");
  std::erase_if(parts, [](const std::string& part) { return part.size() < shortest_token; });
  parts.resize(std::min(parts.size(), most_tokens));
  parts.emplace_back(value);
  parts.emplace_back(value.substr(value.find(' ') + 1));
  auto spellings = parts;
  for (const auto& part : parts) {
    const auto json = nlohmann::json(part).dump(-1, ' ', true);
    spellings.push_back(json.substr(1, json.size() - 2));
    spellings.push_back(boost::replace_all_copy(spellings.back(), "/", "\\/"));
    const Handle<char, curl_free> escaped(
        curl_easy_escape(nullptr, part.data(), static_cast<int>(part.size())));
    spellings.emplace_back(escaped.get());
  }
  return {spellings.begin(), spellings.end()};
}

}  // namespace

std::string response_excerpt(std::string_view response, const std::vector<std::string>& headers) {
  std::string masked(response);
  for (const std::string_view header : headers) {
    for (const auto& secret : spellings_of(trim(header.substr(header.find(':') + 1)))) {
      for (auto at = response.find(secret); at < excerpt_size;
           at = response.find(secret, at + secret.size())) {
        std::fill_n(&masked[at], secret.size(), '*');
      }
    }
  }
  // A replaced byte grows to three, so cut again, and not inside a character.
  auto text = valid_utf8(std::string_view(masked).substr(0, excerpt_size));
  auto size = std::min(text.size(), excerpt_size);
  while ((text[size] & 0xC0) == 0x80) --size;
  text.resize(size);
  return text;
}

}  // namespace depesche
