#pragma once

#include <memory>

#include "depesche/options.h"
#include "http/server.h"

namespace depesche::portal {

/// Serves the API (/v1, /openapi.json), the portal (/portal) and /healthz until the result is
/// destroyed. Of `server`, set `listen` and, for TLS, the certificate and its key.
std::unique_ptr<http::Server> serve_site(const Options& options, http::ServerOptions server);

}  // namespace depesche::portal
