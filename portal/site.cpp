#include "portal/site.h"

#include "api/api.h"
#include "api/group_commit.h"
#include "portal/portal.h"

namespace depesche::portal {
namespace {

/// For bulk publishing. Each route has its own, lower limit.
constexpr std::size_t max_request_bytes = std::size_t{16} * 1024 * 1024;

struct Site {
  explicit Site(const Options& options) : backend(options) {}

  api::Backend backend;
  api::GroupCommit group_commit{backend};
};

}  // namespace

std::unique_ptr<http::Server> serve_site(const Options& options, http::ServerOptions server) {
  server.handler_threads = api::Backend::handler_threads;
  server.limits.body_bytes = max_request_bytes;
  const auto site = std::make_shared<Site>(options);
  return std::make_unique<http::Server>(
      server,
      http::Handlers{
          .handle =
              [site](const http::Request& request) {
                const bool for_portal = request.path == "/" || request.path.starts_with("/portal");
                return for_portal ? portal::handle(site->backend, request)
                                  : api::handle(site->backend, request);
              },
          .intercept = [site](const http::Exchange& exchange) { return site->group_commit.take(exchange); },
          .refuse = api::problem});
}

}  // namespace depesche::portal
