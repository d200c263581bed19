#pragma once

#include "cli/settings.h"
#include "http/server.h"

namespace depesche::cli {

/// From --listen, --tls-cert and --tls-key.
http::ServerOptions server_options(const Settings& settings, const char* default_address);

}  // namespace depesche::cli
