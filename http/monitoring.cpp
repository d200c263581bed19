#include "http/monitoring.h"

#include <utility>

namespace depesche::http {

std::unique_ptr<Server> serve_monitoring(const std::string& listen, std::function<std::string()> metrics,
                                         std::function<bool()> healthy) {
  auto handle = [metrics = std::move(metrics), healthy = std::move(healthy)](const Request& request) {
    if (request.path == "/metrics") {
      return Response{.content_type = "text/plain; version=0.0.4; charset=utf-8", .body = metrics()};
    }
    if (request.path == "/healthz") {
      return healthy() ? plain_text(200, "ok\n") : plain_text(503, "not healthy; the log says why\n");
    }
    return plain_text(404, "only /metrics and /healthz are served here\n");
  };
  return std::make_unique<Server>(
      ServerOptions{
          .listen = listen, .handler_threads = 2, .limits = {.body_bytes = 1024, .connections = 32}},
      Handlers{.handle = std::move(handle)});
}

}  // namespace depesche::http
