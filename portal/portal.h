#pragma once

#include "api/backend.h"
#include "http/message.h"

namespace depesche::portal {

/// Answers a request under /portal.
http::Response handle(api::Backend& backend, const http::Request& request);

}  // namespace depesche::portal
