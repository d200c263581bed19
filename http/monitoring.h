#pragma once

#include <functional>
#include <memory>
#include <string>

#include "http/server.h"

namespace depesche::http {

/// Serves /metrics (Prometheus text) and /healthz (200 or 503) on HOST:PORT, until the result is
/// destroyed. The callbacks are called from other threads.
std::unique_ptr<Server> serve_monitoring(const std::string& listen, std::function<std::string()> metrics,
                                         std::function<bool()> healthy);

}  // namespace depesche::http
