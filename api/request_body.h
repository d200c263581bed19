#pragma once

#include <string>

#include "api/call.h"

namespace depesche::api {

/// Parses a JSON object and checks its fields' names and types against an OpenAPI schema, so that a
/// mistyped field is refused rather than ignored. An empty body is an empty object. The values
/// themselves are the library's to check.
Json parse_request_body(const std::string& text, const Json& schema);

}  // namespace depesche::api
