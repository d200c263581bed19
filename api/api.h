#pragma once

#include <nlohmann/json_fwd.hpp>
#include <string>

#include "api/backend.h"
#include "http/message.h"

namespace depesche::api {

/// Answers a request under /v1, or for /openapi.json or /healthz.
http::Response handle(Backend& backend, const http::Request& request);

http::Response json_response(int status, const nlohmann::json& value);

/// An RFC 9457 problem document.
http::Response problem(int status, const std::string& detail);

/// The key in the Authorization header; empty if there is none.
std::string bearer_key(const http::Request& request);

}  // namespace depesche::api
