#include "api/call.h"

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"
#include "core/time.h"
#include "http/encoding.h"

namespace depesche::api {
namespace {

std::optional<Time> optional_time(const std::optional<std::string>& text) {
  return text ? std::optional(parse_time(*text, system_time())) : std::nullopt;
}

}  // namespace

Parameters::Parameters(const http::Request& request, http::Fields placeholders,
                       const std::vector<std::string>& known)
    : values_(std::move(placeholders)) {
  for (auto& [name, value] : http::parse_form(request.query)) {
    if (std::ranges::find(known, name) == known.end()) {
      fail(ErrorCode::invalid, "unknown query parameter {}{}", quote(name),
           known.empty() ? "; this route takes none" : suggestion(name, known));
    }
    if (find(name)) fail(ErrorCode::invalid, "the query parameter {} is given twice", quote(name));
    values_.emplace_back(std::move(name), std::move(value));
  }
}

std::optional<std::string> Parameters::find(std::string_view name) const {
  return http::find_field(values_, name);
}

std::string Parameters::require(std::string_view name) const {
  if (auto value = find(name)) return *value;
  fail(ErrorCode::invalid, "the query parameter {} is missing; add ?{}=… to the URL", quote(name), name);
}

bool Parameters::flag(std::string_view name) const {
  const std::string value = find(name).value_or("false");
  if (value != "true" && value != "false") {
    fail(ErrorCode::invalid, "{} must be true or false, got {}", name, quote(value));
  }
  return value == "true";
}

std::optional<Time> Parameters::time(std::string_view name) const { return optional_time(find(name)); }

PageRequest Parameters::page() const {
  PageRequest page{.cursor = find("cursor").value_or("")};
  if (const auto limit = find("limit")) {
    const auto number = parse_number<int>(*limit);
    if (!number) {
      fail(ErrorCode::invalid, "limit must be a number from 1 to {}, got {}", PageRequest::max_limit,
           quote(*limit));
    }
    page.limit = *number;
  }
  return page;
}

Target Call::target() const {
  Target found = admin.show_target(parameters.require("target"));
  if (found.tenant != tenant()) {
    fail(ErrorCode::not_found, "tenant {} has no target {}", quote(tenant()), found.id);
  }
  return found;
}

Message Call::message() const {
  Message found = admin.show_message(parameters.require("message"));
  if (found.tenant != parameters.find("tenant").value_or(found.tenant)) {
    fail(ErrorCode::not_found, "tenant {} has no message {}", quote(tenant()), found.id);
  }
  return found;
}

std::optional<Time> Call::time_field(const char* name) const { return optional_time(field(name)); }

}  // namespace depesche::api
