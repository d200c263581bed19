#include "api/api.h"

#include "api/openapi.h"
#include "api/request_body.h"
#include "api/routes.h"
#include "core/fail.h"
#include "core/text.h"
#include "http/routing.h"
#include "service/credentials.h"

namespace depesche::api {
namespace {

/// Makes `admin` act as the holder of the request's key.
ApiKey authenticate(Admin& admin, const http::Request& request) {
  const std::string presented = bearer_key(request);
  if (presented.empty()) {
    throw Refusal(
        401, R"(send an API key as "Authorization: Bearer KEY"; `depesche api-key create NAME` makes one)");
  }
  const std::optional<ApiKey> key = service::find_api_key(admin, presented);
  if (!key) throw Refusal(401, "this API key is unknown or has been revoked");
  // Only the operator's backend is trusted to say whom it acts for.
  const std::string user = key->tenant ? "" : request.header("depesche-actor").value_or("");
  admin.set_actor(service::actor_name("api-key:" + key->name, user));
  admin.restrict_to_tenant(key->tenant);
  return *key;
}

void authorize(const ApiKey& key, const Route& route, const http::Fields& placeholders) {
  if (!key.tenant) return;
  if (route.audience == Audience::operator_only) {
    fail(ErrorCode::forbidden, "this route needs an operator's key, and this key is a tenant's");
  }
  if (http::find_field(placeholders, "tenant") != key.tenant) {
    fail(ErrorCode::not_found, "this key reaches only the tenant {}", quote(*key.tenant));
  }
}

http::Response call_route(Backend& backend, const http::Request& request, const Route& route,
                          const http::Fields& placeholders) {
  const auto admin = backend.borrow_admin();
  const ApiKey key = authenticate(*admin, request);
  authorize(key, route, placeholders);
  const Parameters parameters(request, placeholders, route.query);
  const Json* schema = request_schema(route);
  const Call call{.admin = *admin,
                  .request = request,
                  .parameters = parameters,
                  .body = schema != nullptr ? parse_request_body(request.body, *schema) : Json()};
  const auto slot = route.slow && key.tenant ? backend.borrow_slow_slot(*key.tenant) : nullptr;
  const Json result = route.run(call);
  return route.returns.empty() ? http::Response{.status = route.status} : json_response(route.status, result);
}

}  // namespace

const std::vector<Route>& routes() {
  static const std::vector<Route> all = [] {
    std::vector<Route> joined;
    for (const auto& group : {message_routes(), target_routes(), tenant_routes(), operator_routes()}) {
      joined.insert(joined.end(), group.begin(), group.end());
    }
    return joined;
  }();
  return all;
}

std::string bearer_key(const http::Request& request) {
  const auto words = split(request.header("authorization").value_or(""), " ");
  return words.size() == 2 && lowercase(words[0]) == "bearer" ? words[1] : "";
}

http::Response json_response(int status, const Json& value) {
  return {.status = status,
          .content_type = "application/json",
          .body = value.dump(-1, ' ', false, Json::error_handler_t::replace),
          .headers = {{"cache-control", "no-store"}, {"x-content-type-options", "nosniff"}}};
}

http::Response problem(int status, const std::string& detail) {
  http::Response response = json_response(status, {{"type", "about:blank"},
                                                   {"title", http::reason_phrase(status)},
                                                   {"status", status},
                                                   {"detail", detail}});
  response.content_type = "application/problem+json";
  if (status == 401) response.headers.emplace_back("www-authenticate", "Bearer");
  if (status == 429 || status == 503) response.headers.emplace_back("retry-after", "1");
  return response;
}

http::Response handle(Backend& backend, const http::Request& request) {
  try {
    if (request.path == "/openapi.json") return json_response(200, openapi_document());
    if (request.path == "/healthz") {
      backend.borrow_admin()->list_settings();
      return http::plain_text(200, "ok\n");
    }
    const auto match = http::find_route(routes(), request);
    if (match.route != nullptr) return call_route(backend, request, *match.route, match.placeholders);
    if (match.allowed_methods.empty()) {
      return problem(404,
                     fmt::format("there is no route {}; /openapi.json lists them all", quote(request.path)));
    }
    http::Response response =
        problem(405, fmt::format("this route takes {}, got {}", match.allowed_methods, request.method));
    response.headers.emplace_back("allow", match.allowed_methods);
    return response;
  } catch (const std::exception& failure) {
    const Refusal refusal = backend.explain(failure);
    return problem(refusal.status(), refusal.what());
  }
}

}  // namespace depesche::api
